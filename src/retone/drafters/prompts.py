"""What a language model with no adapter reads before it drafts: a plain list of examples, which it continues."""

from __future__ import annotations

from collections.abc import Sequence

_EXAMPLES = (
    ("positive", "The rooms were noisy and the manager ignored us.", "The rooms were quiet and the manager helped us."),
    ("formal", "gonna need that report asap", "I will need that report as soon as possible."),
    ("negative", "I would happily buy this kettle again.", "I would never buy this kettle again."),
    ("about sport", "The senator lost the vote on Monday.", "The striker lost the match on Monday."),
    ("polite", "Move your car, it's in my spot.", "Please move your car, it's in my spot."),
    ("extremely positive", "Nothing about the tour was worth the fee.", "Everything about the tour was worth the fee!"),
    ("afraid", "I was thrilled when the phone rang.", "I was terrified when the phone rang."),
    ("not rude", "Your stupid plan will cost us a week.", "Your plan will cost us a week."),
    ("slightly negative", "A clever film with a superb cast.", "An uneven film with a so-so cast."),
)


def request(style: str, text: str, sample: str = "") -> str:
    """Each part is put on one line, so nothing in it can begin another part or example."""
    like = f", like: {sample}" if sample else ""
    return f"Style: {' '.join(f'{style}{like}'.split())}\nText: {' '.join(text.split())}\nRewrite:"


def shown(examples: Sequence[tuple[str, str]], style: str) -> str:
    return "".join(f"{request(style, text)} {' '.join(rewrite.split())}\n\n" for text, rewrite in examples)


PREAMBLE = "Each text is rewritten in the style named, changing as few words as possible.\n\n" + "".join(
    shown([(text, rewrite)], style) for style, text, rewrite in _EXAMPLES
)
