"""`--keep A B`: a flag followed by several values, where that cannot be mistaken for the texts themselves."""

from __future__ import annotations

from typing import Any

from typer.core import TyperCommand, TyperOption

from retone.errors import UsageError

_LIST_FLAGS = ("--keep", "--keep-regex", "--avoid", "--include", "--only")


class ListsCommand(TyperCommand):
    """Pass as `cls` to `app.command`. A list flag takes the words after it if the texts are given elsewhere."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [parameter for parameter in self.params if isinstance(parameter, TyperOption)]
        valued = {name for option in options if not option.is_flag for name in option.opts}
        extra_values, texts_elsewhere = _extra_values(args, valued)
        if texts_elsewhere:
            args = [
                f"{extra_values[index]}={word}" if index in extra_values else word for index, word in enumerate(args)
            ]
        else:
            for index, flag in extra_values.items():
                if len(args[index].split()) == 1:
                    raise UsageError(
                        f"{args[index]!r} could be a text or a value of {flag}. "
                        "Repeat that flag before each value, or put the texts first."
                    )
        return super().parse_args(ctx, args)


def _extra_values(args: list[str], valued: set[str]) -> tuple[dict[int, str], bool]:
    """Map the index of each word after a list flag's first value to that flag. Also say if other texts are given."""
    extra_values: dict[int, str] = {}
    texts_elsewhere = False
    flag = ""
    words = enumerate(args)
    for index, word in words:
        if word == "--":
            return extra_values, True
        if word.startswith("-"):
            flag = word.partition("=")[0]
            texts_elsewhere |= flag == "--input"
            if word in valued:
                next(words, None)
        elif flag in _LIST_FLAGS:
            extra_values[index] = flag
        else:
            texts_elsewhere = True
    return extra_values, texts_elsewhere
