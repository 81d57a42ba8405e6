"""In Markdown and HTML, only prose changes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retone.files.formats.html import Html
from retone.files.formats.markdown import Markdown
from retone.results import Edit


def edited(kind, source, old="cold", new="warm", encoding="utf-8"):
    """Replace each `old` that is not frozen by `new`, except where that would break the formatting."""
    document = kind(source.encode(encoding), "a", encoding)
    edits = {
        number: [
            Edit(*found.span(), found[0], new)
            for found in re.finditer(old, paragraph.text)
            if not any(start < found.end() and found.start() < end for start, end in paragraph.frozen)
        ]
        for number, paragraph in enumerate(document.paragraphs)
    }
    held = {number: own for number, own in edits.items() if document.holds(number, own)}
    return document.rewritten(held).decode(encoding)


# PROSE stands for a word that must change. Each "cold" must stay.
INLINES = [
    *(
        "PROSE",
        "so PROSE",
        "*PROSE*",
        "**very PROSE**",
        "~~PROSE~~",
        "<b>PROSE</b>",
        "PROSE &amp; é",
        r"\*PROSE",
        "a_b",
    ),
    *(
        "`cold`",
        "``a ` cold``",
        "[cold](cold.md 'cold')",
        "[cold][ref]",
        "[ref]",
        "![cold](cold.png)",
        "<http://cold.x>",
    ),
    *("<code>cold</code>", "x<!-- cold -->", "$cold$", "{{ cold }}", "[^cold]", "x <i title='cold'>y</i>", "2 * 3"),
]
BLOCKS = [
    *("a {0} {1}", "a {0}\nb {1}", "a {0}  \nb {1}", "# a {0} #", "a {0}\n===", "> a cold\n> > b cold\n>\n> c cold"),
    *(
        "- a {0}\n\tb {1}\n- [ ] c {1}",
        "1. a {0}\n\n   > b cold\n\n   c {1}",
        "| a {0} | b \\| {1} |\n|---|:-:|\n| c {0} | c {0} |",
    ),
    *("```cold\ncold\n```", "***\n\n    cold", "<div>\ncold\n</div>", "<!--\n\ncold\n-->", "$$\ncold\n$$"),
    "- a\n\n  ~~~\n  cold\n  ~~~",
]
inline = st.lists(st.sampled_from(INLINES), min_size=1, max_size=3).map(" ".join)
block = st.builds(str.format, st.sampled_from(BLOCKS), inline, inline)


@settings(max_examples=150)
@given(
    front=st.sampled_from(["", "---\ntitle: cold\n---\n", '+++\ntitle = "cold"\n+++\n', "\ufeff"]),
    blocks=st.lists(block, min_size=1, max_size=5),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-16-le"]),
)
def test_all_that_is_not_prose_is_unchanged(front, blocks, end, encoding):
    source = (front + "\n\n".join([*blocks, "[ref]: cold.html 'cold'"])).replace("\n", end)
    assert edited(Markdown, source.replace("PROSE", "cold"), encoding=encoding) == source.replace("PROSE", "warm")


@pytest.mark.parametrize(
    "source",
    [
        "PROSE $cold + 1$, $2 cold$ and $$ cold $$ PROSE",
        "PROSE\n\n$$\ncold\n- cold\n$$\n\nPROSE",
        "PROSE\n$$\ncold\n$$\nPROSE",
        "$$ cold $$ (1)\n\nPROSE",
        "---\ntitle: cold\n\nnote: cold\n---\nPROSE",
        "---\ntitle: cold\n...\nPROSE",
        '\n\n+++\ntitle = "cold"\n+++\nPROSE',
        "PROSE\n\n---\nPROSE\n\n---\n",
        "It was $5 PROSE and $10 PROSE, or $5-PROSE-$10.",
        "It was $5 PROSE, see `$cold` and `cold`.",
        r"It was \$PROSE\$.",
    ],
)
def test_mathematics_and_front_matter_are_not_edited_but_prices_are_prose(source):
    assert edited(Markdown, source.replace("PROSE", "cold")) == source.replace("PROSE", "warm")


def test_two_prices_freeze_nothing_and_keep_their_line_number():
    (paragraph,) = Markdown(b"\n---\na: b\n---\n$5 and $10\n", "a", "utf-8").paragraphs
    assert (paragraph.line, paragraph.text, paragraph.frozen) == (5, "$5 and $10", ())


def test_a_wrapped_sentence_is_one_sentence():
    document = Markdown(b"- The *soup*\r\n  Luigi made, [here](x), was\r\n  `cold`.\r\n", "a", "utf-8")
    assert [paragraph.text for paragraph in document.paragraphs] == ["The soup Luigi made, here, was `cold`."]


@pytest.mark.parametrize(
    ("source", "old", "new", "wanted"),
    [
        ("- It was\n  cold today.", "was cold", "seemed warm", "- It seemed\n  warm today."),
        ("It was **cold**.", "was cold", "seemed warm", "It seemed **warm**."),
        ("Fix this **stupid** bug.", "stupid ", "", "Fix this bug."),
        ("Fix this ***stupid*** bug.", " stupid", "", "Fix this bug."),
        ("A **very silly** bug.", "silly ", "", "A **very** bug."),
        ("A **very silly** bug.", " very", "", "A **silly** bug."),
        ("It was cold.", "cold", "*<b>warm", "It was *\\<b\\>warm.".replace("*", "\\*")),
        ("cold\nday", "cold", "# warm", "\\# warm\nday"),
        ("| a | b |\n|-|-|\n| cold | c |", "cold", "x|y", "| a | b |\n|-|-|\n| x\\|y | c |"),
        ("It was `so` cold.", "(?<=was )", "not ", "It was not `so` cold."),
        ("cold", "cold", "", "cold"),
    ],
)
def test_an_edit_keeps_the_formatting_round_it(source, old, new, wanted):
    assert edited(Markdown, source, old, new) == wanted


PAGE = """<!DOCTYPE html>
<html><head><title>cold</title><style>.cold { }</style><script>if (a < b) "cold"</script></head>
<body class=cold><!-- cold --><h1>So PROSE</h1>
<p>The <b>PROSE</b>&nbsp;soup &amp AT&T,\r\n  <a href="cold">cold</a>, <code>cold</code> {{ cold }}<br/>PROSE
<img alt="cold">
<pre>cold <b>cold</b></pre><ul><li>PROSE<li>1 < 2, PROSE</ul><textarea>cold</textarea><svg><text>cold</text></svg>
PROSE"""


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_only_the_prose_of_a_page_changes(encoding):
    assert edited(Html, PAGE.replace("PROSE", "cold"), encoding=encoding) == PAGE.replace("PROSE", "warm")


def test_new_text_in_a_page_stays_text():
    assert edited(Html, "<p>a cold one", new="<b>→", encoding="cp1252") == "<p>a &lt;b&gt;&#8594; one"


def test_headings_and_header_cells_are_titles():
    markdown = Markdown(b"# a\n\nb\n\n- c\n\n| d |\n|-|\n| e |", "a", "utf-8")
    page = Html(b"<h2><b>a</b></h2>b<li>c<table><tr><th>d<tr><td>e", "a", "utf-8")
    for document in (markdown, page):
        assert [paragraph.text for paragraph in document.paragraphs if paragraph.is_title] == ["a", "d"]
