"""Write docs/reference.md from the docstrings of the public names: python scripts/reference.py"""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

import retone
from retone import experts, results, testing

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
HEAD = """# Python reference

This page is made from the docstrings, by `python scripts/reference.py`."""
PUBLIC = {
    retone: ["Retoner", *(name for name in retone.__all__ if name != "Retoner")],
    results: ["SentenceResult", "AimResult"],
    experts: experts.__all__,
    testing: testing.__all__,
}
INTERNAL = {  # members that only retone's own modules use
    *("Retoner.setup_for", "Edit.shifted", "Options.length", "Options.check_suits", "Request.is_paragraph"),
    *("Style.is_described", "Style.names_a_classifier", "Style.is_tone"),
    *("Check.fault", "Check.decisive", "Check.of_style", "Check.explains", "Check.own_drafts_only"),
    *("Term.at_best", "Term.least", "Term.steady", "BlackBox.energy", "Request.frozen", "Request.is_title"),
}


def page() -> str:
    entries = (entry(module.__name__, getattr(module, name)) for module, names in PUBLIC.items() for name in names)
    return "\n\n".join([HEAD, *(block for blocks in entries for block in blocks)]) + "\n"


def entry(module: str, thing: object) -> Iterator[str]:
    """A heading, the docstring's prose, a table of the arguments, and a list of the methods."""
    prose, *section = re.split(r"\n(?:Args|Attributes):\n", inspect.getdoc(thing))
    yield f"## {thing.__name__}"
    yield f"`from {module} import {thing.__name__}`"
    if inspect.isfunction(thing):
        yield f"`{call(thing)}`: {one_line(prose)}"
        return
    yield prose.strip()
    described = dict(re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", "".join(section), re.MULTILINE))
    if described.keys() != (defaults := arguments(thing)).keys():
        raise ValueError(f"{thing.__name__} and its docstring disagree on {sorted(described.keys() ^ defaults.keys())}")
    if defaults := {name: one for name, one in defaults.items() if f"{thing.__name__}.{name}" not in INTERNAL}:
        rows = (f"| `{name}{default}` | {one_line(described[name])} |" for name, default in defaults.items())
        yield "\n".join(["| name and default | meaning |", "|---|---|", *rows])
    if listed := "\n".join(methods(thing)):
        yield listed


def arguments(cls: type) -> dict[str, str]:
    """Each argument that the class does not inherit, with `=default` if it has one."""
    if issubclass(cls, Exception) or cls is experts.Expert:  # neither has a constructor of its own
        return {}
    if issubclass(cls, BaseModel):
        return {name: f"={field.default!r}" for name, field in cls.model_fields.items()}
    inherited = {field.name for field in dataclasses.fields(cls.__base__)} if cls is experts.Check else ()
    return {name: default(one) for name, one in inspect.signature(cls).parameters.items() if name not in inherited}


def default(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return ""
    shown = repr(parameter.default)
    return "=..." if shown == "<factory>" else f"={shown}"


def methods(cls: type) -> Iterator[str]:
    for name, member in vars(cls).items():
        is_public = not name.startswith("_") and f"{cls.__name__}.{name}" not in INTERNAL
        if is_public and (inspect.isfunction(member) or isinstance(member, property)):
            yield f"- `.{name if isinstance(member, property) else call(member)}`: {one_line(member.__doc__)}"


def call(function: object) -> str:
    """Its signature with no annotations, which name types that users never import."""
    parameters = inspect.signature(function).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return f"{function.__name__}{inspect.Signature(plain)}"


def one_line(text: str) -> str:
    return " ".join(text.split())


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
