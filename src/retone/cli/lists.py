"""`--keep A B`: a flag followed by several values, where that cannot be mistaken for the texts themselves."""

from __future__ import annotations

from typing import Any

from typer.core import TyperCommand, TyperOption

from retone.cli.console import warn

_LIST_FLAGS = ("--keep", "--keep-regex", "--avoid", "--include", "--only")


class ListsCommand(TyperCommand):
    """Pass as `cls` to `app.command`. Further words go to a list flag if the texts are given somewhere else."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [parameter for parameter in self.params if isinstance(parameter, TyperOption)]
        valued = {name for option in options if not option.is_flag for name in option.opts}
        followers, texts_elsewhere = _followers(args, valued)
        if texts_elsewhere:
            args = [f"{followers[index]}={word}" if index in followers else word for index, word in enumerate(args)]
        else:
            for index, flag in followers.items():
                if len(args[index].split()) == 1:
                    warn(f"{args[index]!r} is taken as a text. If it is meant for {flag}, repeat that flag before it.")
        return super().parse_args(ctx, args)


def _followers(args: list[str], valued: set[str]) -> tuple[dict[int, str], bool]:
    """The bare words that trail a list flag's value, by index, and whether there are texts apart from them."""
    followers: dict[int, str] = {}
    texts_elsewhere = False
    flag = ""
    words = enumerate(args)
    for index, word in words:
        if word == "--":
            return followers, True
        if word.startswith("-"):
            flag = word.partition("=")[0]
            texts_elsewhere |= flag == "--input"
            if word in valued:
                next(words, None)
        elif flag in _LIST_FLAGS:
            followers[index] = flag
        else:
            texts_elsewhere = True
    return followers, texts_elsewhere
