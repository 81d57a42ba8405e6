"""The few-shot prompt that the drafter's model reads before the user's: sentences labelled with their styles."""

from __future__ import annotations

from retone.models.editor_lines import one_line

_EXAMPLES = (
    ("negative", "The ferry was three hours late, and nobody could tell us why."),
    ("positive", "Her new album is the most joyful thing I have heard all year."),
    ("formal", "We regret that the meeting must be postponed until further notice."),
    ("negative", "That winter the harvest failed and the whole valley went hungry."),
    ("about sport", "In the last minute a substitute headed the ball into the net."),
    ("positive", "We moved in on Friday. Our lovely neighbours brought us a warm apple pie!"),
    ("extremely negative", "My brother ruined the whole holiday with his vile temper."),
    ("slightly positive", "The museum turned out to be a pleasant way to spend an hour."),
)


def opening(style: str, text: str) -> str:
    """Line breaks are removed from the style and the text, so that neither can start a new field or example."""
    return f"Style: {one_line(style)}\nText: {one_line(text)}".rstrip()


PREAMBLE = "Each text is clear and natural, and is written in the style named.\n\n" + "".join(
    f"{opening(style, text)}\n\n" for style, text in _EXAMPLES
)
