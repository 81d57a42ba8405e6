import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retone.results import apply_edits
from retone.text.language import language
from retone.text.sentences import LONGEST, sentence_spans
from retone.text.vocabulary import EMPTY, Vocabulary
from retone.text.word_passage import WordPassage
from retone.text.words import KINDS, find_words, kept_spans

VOCABULARY = Vocabulary(["great", "excellent", "not", "the", "a", "an", "food", "sehr", "gut"])
PARTS = [
    "a",
    "an",
    "An",
    "The",
    "bad",
    "AWFUL",
    "did n't",
    " 's",
    " ",
    " ",
    " ",
    "\n",
    ", ",
    ".",
    "(",
    "é",
    "12",
    "@me",
    "👩‍👧",
]
texts = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=14).map("".join)


def passage_of(text, code="en", keep=()):
    return WordPassage(text, find_words(text, KINDS, kept_spans(text, keep, ())), VOCABULARY, language(code))


def rewritten(text, changes, code="en", keep=()):
    """`changes` maps a word to its replacement, or `^word` to what is inserted before it."""
    passage = passage_of(text, code, keep)
    units = list(passage.source)
    for old, new in changes.items():
        slot = next(i for i in range(len(units)) if passage.typed(i) == old.lstrip("^")) - old.startswith("^")
        units[slot] = passage.unit(new) if new else EMPTY
    return passage.text(tuple(units))


@pytest.mark.parametrize(
    ("text", "changes", "expected"),
    [
        ("Awful food.", {"Awful": "great"}, "Great food."),
        ("THE FOOD WAS BAD!!", {"BAD": "great", "^BAD": "not"}, "THE FOOD WAS NOT GREAT!!"),
        ("It was BAD.", {"BAD": "great"}, "It was GREAT."),
        ("It was an awful day.", {"awful": "great"}, "It was a great day."),
        ("A bad day.", {"bad": "excellent"}, "An excellent day."),
        ("It was a bad idea.", {"bad": ""}, "It was an idea."),
        ("It was an odd day.", {"^odd": "great"}, "It was a great odd day."),
        ("a bad man", {"bad": "honest"}, "an honest man"),
        ("an awful tool", {"awful": "useful"}, "a useful tool"),
        ("a bad tool", {"bad": "unimpressive"}, "an unimpressive tool"),
        ("Plan A failed.", {"failed": "excelled"}, "Plan A excelled."),
        ("Never go there.", {"Never": ""}, "Go there."),
        ("The food.", {"^The": "not"}, "Not the food."),
        ("I left.", {"^I": "then"}, "Then I left."),
        ("Then I left.", {"I": "we"}, "Then we left."),
        ("It was not very good.", {"not": "", "very": ""}, "It was good."),
        ("It was good at all.", {"at": "", "all": ""}, "It was good."),
        ("It was  bad\tthen.", {"bad": "great"}, "It was  great\tthen."),
        ("it was n't good .", {"was n't": "was"}, "it was good ."),
        ("It was bad.", {"bad": "", "^bad": "great"}, "It was great."),
    ],
)
def test_a_new_word_fits_its_place(text, changes, expected):
    assert rewritten(text, changes) == expected


def test_nothing_is_inserted_before_an_opening_word_that_may_be_a_name():
    assert [0 in passage_of(text).editable for text in ("John was rude.", "The man was rude.")] == [False, True]


def test_a_kept_article_is_not_mended():
    assert rewritten("It was an awful day.", {"awful": "great"}, keep=["an"]) == "It was an great day."


def test_german_keeps_its_nouns_capital_and_its_preposition():
    assert rewritten("Es liegt an altem Essen.", {"altem": "gutem"}, "de") == "Es liegt an gutem Essen."
    assert rewritten("Das ist Mist.", {"Mist": "gut"}, "de") == "Das ist gut."
    assert rewritten("Das ist schlecht.", {"schlecht": "Spitze"}, "de") == "Das ist Spitze."
    assert rewritten("Schlechtes Essen.", {"Schlechtes": "gutes"}, "de") == "Gutes Essen."


@pytest.mark.parametrize(
    ("kind", "item"),
    [
        *[("numbers", item) for item in ("$1,299.50", "2.10.4", "3rd", "COVID-19", "5-star")],
        *[("urls", item) for item in ("https://example.com/bad?awful=1", "www.example.org/bad", "terrible.com")],
        *[("addresses", item) for item in ("bad.news@example.com", "/var/bad/log", "awful.pdf")],
        *[("handles", item) for item in ("@awful_care", "#terrible")],
        *[("placeholders", item) for item in ("{bad name}", "{{ awful }}", "%(bad)s", "$BAD", "_num_", "[MASK]")],
        *[("markup", item) for item in ('<a class="bad link">', "</s>", "`bad code`", "&amp;")],
        *[("emoji", item) for item in (":D", ":angry_face:", "ℹ️")],
        ("abbreviations", "U.S."),
    ],
)
def test_each_kind_is_protected_until_switched_off(kind, item):
    text = f"see {item} now"

    def editable(protect):
        return [text[word.start : word.end] for word in find_words(text, protect) if word.editable]

    assert editable(KINDS) == ["see", "now"]
    assert editable(KINDS.keys() - {kind}) == ["see", item, "now"]


def test_nothing_is_inserted_inside_a_kept_phrase():
    passage = passage_of("the Bad Robot film", keep=["bad robot"])
    assert [(slot, passage.typed(slot)) for slot in passage.editable] == [
        (0, ""),
        (1, "the"),
        (2, ""),
        (6, ""),
        (7, "film"),
    ]


@settings(max_examples=400)
@given(texts, st.data())
def test_any_state_is_a_valid_list_of_edits(text, data):
    passage = passage_of(text)
    units = list(passage.source)
    for slot in passage.editable:
        units[slot] = data.draw(st.sampled_from([units[slot], units[slot], EMPTY, 0, 1, 4]))
    edits, output = passage.edits(tuple(units)), passage.text(tuple(units))
    assert passage.text(passage.source) == text
    assert apply_edits(text, edits) == output
    assert all(text[edit.start : edit.end] == edit.old != edit.new for edit in edits)
    assert all(left.end <= right.start for left, right in zip(edits, edits[1:], strict=False))  # noqa: RUF007
    for slot, (start, end) in enumerate(passage.spans(tuple(units))):
        if slot not in passage.editable:
            assert output[start:end] == passage.typed(slot)


@given(st.lists(texts | st.just("word " * 70) | st.just("\ud800"), max_size=5).map("".join))
def test_sentences_cover_the_text_in_order(text):
    spans = sentence_spans(text, "en")
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
    assert all(0 < end - start <= LONGEST for start, end in spans)


def test_sentences_end_at_lines_but_not_at_abbreviations_or_wrapped_prose():
    text = "Hi team,\nThe U.S. branch was\nslow. We left."
    assert [text[start:end] for start, end in sentence_spans(text, "en")] == [
        "Hi team,",
        "The U.S. branch was\nslow.",
        "We left.",
    ]


def test_text_in_another_language_is_noticed():
    assert "--language de" in language("en").misfit("Das Essen war kalt und der Kellner war nicht nett.")
    assert "script" in language("en").misfit("Еда была холодной.")
    assert language("en").misfit("The 麻婆豆腐 was cold.") is None
