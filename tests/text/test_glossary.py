import pytest

from retone.results import apply_edits
from retone.settings.styles import Habits
from retone.text.glossary import Glossary, GlossaryTerm
from retone.text.habits import habits
from retone.text.language import language
from retone.text.learnt_terms import learnt_terms
from retone.text.prose import read_message

ENTRIES = {
    "users": "members",
    "ticket": "case",
    "bug": "issue",
    "purchase": "buy",
    "log in": "sign in",
    "email": "email address",
    "github": "GitHub",
    "US": "United States",
    "PR": "pull request",
    "bill": "invoice",
    "e.g.": "for example",
    "guys": "people",
}
TERMS = [GlossaryTerm(*entry) for entry in ENTRIES.items()]


def applied(text, terms=TERMS, code="en"):
    return apply_edits(text, Glossary(terms, language(code)).edits(read_message(text, language(code))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Users and one user's tickets.", "Members and one member's cases."),
        ("Tell ALL USERS now.", "Tell ALL MEMBERS now."),
        ("We purchased it after logging in.", "We bought it after signing in."),
        ("A bug, or a bug's cousin.", "An issue, or an issue's cousin."),
        ("Give an email, or your email address.", "Give an email address, or your email address."),
        ("Open two PRs on Github, e.g. today.", "Open two pull requests on GitHub, for example today."),
        ("Tell us about the US office.", "Tell us about the United States office."),
        ("Ask Bill for the bill.", "Ask Bill for the invoice."),
        ("Use the ticketing system.", "Use the ticketing system."),
        ("One guy took the guys' coats.", "One guy took the people's coats."),
        ("Log In With Tickets", "Sign In With Cases"),
    ],
)
def test_a_term_is_replaced_in_each_form_and_case(text, expected):
    assert applied(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Run `list users` now.",
        "See https://example.com/users now.",
        'She said "our users left" today.',
        "Ask @users about #users and {users}.",
        "Fine.\n> the users left",
        "It is user-friendly for superusers.",
    ],
)
def test_protected_text_and_longer_words_stay(text):
    assert applied(text) == text


def test_a_verb_stays_if_its_replacement_is_only_a_noun():
    assert (
        applied("We issue a refund for the issue.", [GlossaryTerm("issue", "problem")])
        == "We issue a refund for the problem."
    )


def test_another_language_gets_no_english_endings():
    assert applied("Der user und die users.", [GlossaryTerm("user", "member")], "de") == "Der member und die users."


PAIRS = [
    ("Our customers can open a ticket.", "Our members can open a request."),
    ("The dashboard shows every bug.", "The console shows every issue."),
    ("Please log in to see it.", "Please sign in to see it."),
    ("We utilize the Pro plan.", "We use the Plus plan."),
]


def test_terms_that_pairs_swap_are_learnt_with_their_forms():
    text = "Customers logged in, utilized two dashboards and saw a bug in the tickets of the Pro plan."
    expected = "Members signed in, used two consoles and saw an issue in the requests of the Plus plan."
    assert applied(text, learnt_terms(PAIRS)) == expected
    assert (
        applied("The log bugged me, so don't bug him.", learnt_terms(PAIRS)) == "The log bugged me, so don't bug him."
    )


@pytest.mark.parametrize(
    "pairs",
    [
        [("Open a ticket.", "Open a request."), ("Close the ticket now.", "Close the ticket soon.")],
        [("Open a ticket.", "Open a request."), ("Close the ticket.", "Close the case.")],
        [("Honestly, the job took a lot of time.", "The job took a team of two some time.")],
        [("The food was good.", "The food was tasty.")],
        [("She opens the shop.", "She opened the shop."), ("He opens the door.", "He opened the door.")],
        [("Open a ticket.", "Open a request."), *[(f"Take {n} now.", f"Take {n}.") for n in range(20)]],
    ],
    ids=["left once", "two ways", "reworded", "an adjective once", "grammar", "once among many"],
)
def test_what_is_not_consistent_is_not_a_term(pairs):
    assert learnt_terms(pairs) == []


RULES = [
    ("Sorry, the trainer is ill!", "The coach is ill."),
    ("Could you send me the form?", "Send us the form."),
    ("I closed the form that you sent.", "We closed the form you sent."),
    ("Please read that page.", "Read that page."),
]


def test_what_pairs_take_out_and_never_write_is_shunned():
    assert habits(RULES) == Habits(("sorry", "trainer", "!", "could you", "me", "?", "i", "please"), True, True)
    assert applied("Two trainers left.", learnt_terms(RULES)) == "Two coaches left."


@pytest.mark.parametrize(
    ("text", "rewrite", "shunned"),
    [
        ("It's late in the day.", "It is late in the day.", ("it's",)),
        ("The team’s report is late.", "The team report is late.", ("team’s",)),
        ("Sorry, but we are closed today.", "We are closed today.", ("sorry, but",)),
        ("It is done, e.g. today, you see.", "It is done, for example today, you see.", ("e.g",)),
        ("Go home\x1f now.", "Go home now.", ()),
    ],
)
def test_what_is_shunned_is_spelt_as_in_its_text(text, rewrite, shunned):
    assert habits([(text, rewrite)]).shunned == shunned


def test_among_many_pairs_a_word_must_be_taken_out_twice():
    pairs = [("The big dog barked.", "The dog barked."), *[(f"Please take {n}.", f"Take {n}.") for n in range(20)]]
    assert habits(pairs) == Habits(("please",), are_rules=True, are_bold=False)


@pytest.mark.parametrize("other", [("It is late.", "Arr, it is late."), ("It is late.", "Night has come upon us!")])
def test_pairs_that_also_add_or_rebuild_are_not_mere_rules(other):
    assert not habits([*RULES, other, other]).are_rules
    assert habits([]) == Habits()
