"""In Markdown and HTML, only prose changes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retone.files.documents.html import Html
from retone.files.documents.markdown import Markdown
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
    *("```cold\ncold\n```", "***\n\n    cold", "<div>\nPROSE\n</div>", "<!--\n\ncold\n-->", "$$\ncold\n$$"),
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
        "PROSE\n\n$$\ncold\n\ncold\n$$\n\nPROSE\n$$\ncold\n\ncold\n$$\nPROSE",
        "PROSE\n\\begin{align}\nx = cold\n\n- cold\n\\end{align}\nPROSE",
        "\\[1\\] PROSE",
        "---\n\nSo PROSE.\n\n---\n\nPROSE",
    ],
)
def test_mathematics_and_front_matter_are_not_edited_but_prices_are_prose(source):
    assert edited(Markdown, source.replace("PROSE", "cold")) == source.replace("PROSE", "warm")


@pytest.mark.parametrize("kind", [Markdown, Html])
@pytest.mark.parametrize(
    "code",
    [
        r"\(e = cold - *cold*\)",
        "\\[\nx = cold\n\n\\]",
        "$$ cold $$",
        r"\begin{cases} cold \end{cases}",
        '{% highlight python %}\nprint("cold")\n\nprint("cold")\n{% endhighlight %}',
        '{{< highlight go >}}\nlog("cold")\n\ncold\n{{< /highlight >}}',
        '<% if a<b && c == "cold" %>',
        '<?php if ($a->cold) { echo "cold"; } ?>',
        "{# cold\n\ncold #}",
        '{{ f({a: "cold"}) }}',
        '\n\nimport { cold } from "cold"\nexport const a = "cold"\n\n',
    ],
)
def test_mathematics_and_template_code_are_not_edited(kind, code):
    assert edited(kind, f"<p>So cold {code} so cold.") == f"<p>So warm {code} so warm."
    assert edited(kind, f"So cold {code} so cold.") == f"So warm {code} so warm."


@pytest.mark.parametrize(
    "source",
    [
        "{% if cold %}So PROSE.{% endif %}",
        "Type `<%` and PROSE, then `%>`.",
        "```\n<% cold\n\n```\n\nPROSE\n\n```\n%>\n```",
        "# PROSE {#cold}\n\nPROSE {# cold #}",
        "<details>\n<summary>PROSE</summary>\nSo PROSE.\n```\ncold\n```\n</details>\n\nPROSE",
        "- <div>PROSE\n  PROSE</div>\n\n> <div>cold</div>",
        "PROSE[^cold]\n\n[^cold]: PROSE\n\n    PROSE",
        '!!! note "cold"\n\n    PROSE',
        '<a name="top">PROSE',
        "# So cold\n\n# Too PROSE\n\n[Jump](#so-cold) PROSE",
    ],
)
def test_the_prose_among_markdowns_extensions_is_edited(source):
    assert edited(Markdown, source.replace("PROSE", "cold")) == source.replace("PROSE", "warm")


@pytest.mark.parametrize(
    ("kind", "source", "place", "new", "wanted"),
    [
        (Markdown, "- Run `make test`", "$", ".", "- Run `make test`."),
        (Markdown, "See [it](x)", "$", ".", "See [it](x)."),
        (Markdown, 'See <a href="x">it</a>', "$", ".", 'See <a href="x">it</a>.'),
        (Markdown, "`make` it", "^", "Please ", "Please `make` it"),
        (Markdown, "- [ ] fix it", "^", "Please ", "- [ ] fix it"),
        (Markdown, "# Fix it {#a}", "$", ".", "# Fix it {#a}"),
        (Markdown, "It is  \nbad.", "is\nbad", "seems good", "It seems  \ngood."),
        (Html, '<p>See <a href="x"><b>it</b></a> </p>', "$", ".", '<p>See <a href="x"><b>it</b></a>. </p>'),
        (Html, "<p><code>make</code> it", "^", "Please ", "<p>Please <code>make</code> it"),
        (Html, r"<p>Use \(x\)</p>", "$", ".", r"<p>Use \(x\).</p>"),
        (Html, "<p>It is<br>bad.", "is\nbad", "seems good", "<p>It seems<br>good."),
        (Markdown, "<div>\nSo\ncold\n</div>", "cold", "", "<div>\nSo\ncold\n</div>"),
        (Html, "<p>So a < b", "(?<=<) ", "", "<p>So a < b"),
    ],
)
def test_an_edit_is_placed_beside_frozen_text_and_across_a_line_break(kind, source, place, new, wanted):
    assert edited(kind, source, place, new) == wanted


FRAGMENTS = st.sampled_from(
    ["", " ", "so", ".", " #", "\\", "*", "`", "<", "&", "[", "|", "\n", "- ", "é→", "{{", "$", ":"]
)


@settings(max_examples=300)
@given(kind=st.sampled_from([Markdown, Html]), blocks=st.lists(block, min_size=1, max_size=3), at=st.data())
def test_edits_that_hold_can_always_be_written(kind, blocks, at):
    document, edits = kind("\n\n".join(blocks).encode("cp1252"), "a", "cp1252"), {}
    for number, paragraph in enumerate(document.paragraphs):
        cuts = sorted(at.draw(st.lists(st.integers(0, len(paragraph.text)), min_size=2, max_size=4)))
        own = [Edit(a, b, paragraph.text[a:b], at.draw(FRAGMENTS)) for a, b in zip(cuts[::2], cuts[1::2], strict=False)]
        edits[number] = own if document.holds(number, own) else []
    assert document.edited(edits).name == "a"  # it raises unless each paragraph reads back as intended


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("<p>Not <nobr>at</nobr> <x-y>all</x-y> <label>so</label> cold.", "Not at all so cold."),
        ("<p>So <ruby>cold<rt>kalt</rt></ruby> <svg><title>a</title><a>b</a></svg>today.", "So cold today."),
        ("<p>If <math><mi>x</mi></math> is cold.", "If `x` is cold."),
        ('<a name="top"><p>So cold.', "So cold."),
    ],
)
def test_an_inline_element_does_not_cut_a_sentence(source, wanted):
    assert [(one.text, one.is_title) for one in Html(source.encode(), "a", "utf-8").paragraphs] == [(wanted, False)]


def test_what_is_not_read_is_counted():
    markdown = b"---\na: b\n---\n> One two\n> three.\n\n    x = 1\n\n[A link](x)\n\nProse."
    wanted = {"front matter": 2, "quotations": 3, "code": 1, "links, templates or mathematics": 2}
    assert Markdown(markdown, "a", "utf-8").unread == wanted
    assert Html(b"<script>a</script><blockquote><p>b c</blockquote>d", "a", "utf-8").unread == {"<blockquote>": 2}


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


def test_a_new_letter_is_a_reference_unless_the_page_already_has_unicode_bytes():
    assert edited(Html, "<p>a cold one", new="tiède") == "<p>a ti&#232;de one"
    assert edited(Html, "<p>a cold café", new="tiède") == "<p>a tiède café"


def test_headings_and_header_cells_are_titles():
    markdown = Markdown(b"# a\n\nb\n\n- c\n\n| d |\n|-|\n| e |", "a", "utf-8")
    page = Html(b"<h2><b>a</b></h2>b<li>c<table><tr><th>d<tr><td>e", "a", "utf-8")
    for document in (markdown, page):
        assert [paragraph.text for paragraph in document.paragraphs if paragraph.is_title] == ["a", "d"]


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("a \\| b\n|-|", r"\| ", ""),
        ("a | b | c\n---", r"a \| b ", ""),
        ("# a | b\n---", r" \|", "|"),
        ("- a\n===\n    cold", "cold", "="),
        ("a \\\nb", "b", ""),
        ("---\n\nSo cold\n\n---", "So", "Note:"),
    ],
)
def test_an_edit_that_would_make_a_table_a_heading_or_front_matter_is_found_before_export(source, old, new):
    assert edited(Markdown, source, old, new) == source
