import pytest

from retone.results import apply_edits
from retone.text.language import language
from retone.text.prose import read_message
from retone.text.signs import find_signs, words_alone
from retone.text.words import KINDS, kept_spans


def editable(text, keep=()):
    sentences = read_message(text, language("en"), kept=kept_spans(text, keep, ())).sentences
    return " ".join(s.text[word.start : word.end] for s in sentences for word in s.words if word.editable)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('Run:\n\n    echo "bad"\n\n\tcat worse\n\nSo slow.', "Run So slow"),
        ("A line\n    that is wrapped.", "A line that is wrapped"),
        ("See\n~~~sh\necho bad. Very bad.\n~~~\nnow", "See now"),
        ("The <code>bad</code> and <PRE class=x>worse</PRE> flags", "The and flags"),
        ("See [this][bad] now.\n\n[bad]: https://example.com/r", "See this now"),
        ("[Sam]: awful food", "Sam awful food"),
        ("We like Happy Nails and thank Grace.", "We like and thank"),
        ("Happy Nails was Awful, and very Slow.", "was Awful and very Slow"),
        ("Great Food And Lovely Staff", "Great Food And Lovely Staff"),
        ("Great Food!", "Great Food"),
    ],
)
def test_code_labels_and_names_are_frozen(text, words):
    assert editable(text) == words


@pytest.mark.parametrize("word", ["bullsh*t", "f**king", "f***", "sh!t", "don ' t", "did n ' t"])
def test_a_masked_or_spread_word_is_one_word(word):
    (sentence,) = read_message(f"so {word} here", language("en"), KINDS).sentences
    assert [sentence.text[found.start : found.end] for found in sentence.words] == ["so", word, "here"]


@pytest.mark.parametrize("typed", ["wasn’t bad", "WASN'T\n bad", "was n't bad"])
def test_a_kept_phrase_is_found_however_it_is_typed(typed):
    assert editable(f"it {typed} really", keep=["wasn't bad"]) == "it really"


def test_block_tags_part_sentences():
    found = read_message("It is dull.<br /><br />It is bad<p>So long.</p>", language("en"), KINDS).sentences
    assert [sentence.text for sentence in found if sentence.editable] == ["It is dull.", "It is bad", "So long."]


@pytest.mark.parametrize(
    ("text", "turned"),
    [
        ("Dull for 140 minutes. 1/10", "Dull for 140 minutes. 10/10"),
        ("I give it 2 out of 5, sadly.", "I give it 4 out of 5, sadly."),
        ("A tired contrivance. 2 of 10", "A tired contrivance. 9 of 10"),
        ("2 out of 10 cats ate it, says part 3 of 10.", None),
        ("2 of 5 were broken. 2 out of 5 had dents, and 1 out of 5 in the box leaked.", None),
        ("Part one (3 of 10)", None),
        ("I gave 2 of 5 to charity, and gave 1 out of 5 children a toy.", None),
        ("3 out of 10 overall. 2 out of 10 for effort.", "8 out of 10 overall. 9 out of 10 for effort."),
        ("My rating: 2 of 5. I give 1 out of 5 to the food.", "My rating: 4 of 5. I give 5 out of 5 to the food."),
        ("Only 1 star from me ★★☆☆☆", "Only 5 stars from me ★★★★☆"),
        ("Boring :( 👎🏽 #fail", "Boring :) 😊 "),
        ("On 3/10 we paid 1/10 of it at a 2 star hotel, at 10:30 (see a:b).", None),
        ("Due 1/10/2020: see `x :(` and https://example.com/#fail", None),
    ],
)
def test_signs_are_turned_and_facts_are_not(text, turned):
    signs = find_signs(text, language("en"))
    assert apply_edits(text, [sign.edit(positive=True) for sign in signs]) == (turned or text)


def test_words_are_read_without_signs():
    assert words_alone("It is slow 😊 9/10", language("en")).split() == ["It", "is", "slow"]


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        ("Loved it! ⭐", []),
        ("Loved it!⭐\ufe0f", []),
        ("★ Top rated ★", []),
        ("⭐ Fast delivery\n⭐ Fair prices", []),
        ("5⭐", []),
        ("⭐", [0]),
        (" ★\n", [0]),
        ("Cold soup. My rating: ⭐", [0]),
        ("Cold soup. ★☆☆☆☆", [0]),
        ("Loved it! ⭐⭐⭐⭐", [0.75]),
    ],
)
def test_a_decorative_star_is_not_a_rating(text, shares):
    assert [sign.share for sign in find_signs(text, language("en"))] == shares
