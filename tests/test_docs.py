"""The README and the docs name only files, flags and settings that exist, and their Python runs."""

import functools
import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
import typer
from pydantic import BaseModel

import retone
from retone.cli import build_app
from retone.settings import Settings, load_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_commands_parse():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
    calls = [found[1] for line in lines if (found := re.search(r"(?:^|\| |scripts/)retone (.*)", line))]
    assert len(calls) > 20
    for call in calls:
        command, words = typer.main.get_command(build_app()), shlex.split(call, comments=True)
        while words[0] in getattr(command, "commands", ()):
            command = command.commands[words[0]]
            words = words[1:] or ["--seed" if command.name != "serve" else "--port", "0"]
        command.make_context("retone", words)


def test_settings_load():
    found = [load_settings(config=tomllib.loads(block)) for page in PAGES for block in blocks(page, "toml")]
    assert found
    assert load_settings() not in found


def test_the_reference_is_made_from_todays_docstrings():
    script = runpy.run_path(str(ROOT / "scripts/reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run python scripts/reference.py"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in readme] == []


def test_every_setting_is_documented():
    def keys(table):
        for name, field in table.model_fields.items():
            yield from keys(type(field.default)) if isinstance(field.default, BaseModel) else [name]

    text = (ROOT / "docs/settings.md").read_text("utf-8")
    assert [key for key in keys(Settings) if not re.search(rf"[`.]{key}[`.]", text)] == []


@pytest.mark.parametrize(
    "name", ["README.md", "docs/extending.md", "docs/rewrite.md", "docs/generate.md", "docs/check.md"]
)
def test_python_examples_run(name, tiny_style, tiny_config, monkeypatch, capsys):
    monkeypatch.setitem(vars(retone), "Retoner", functools.partial(retone.Retoner, tiny_style, config=tiny_config))
    exec("\n".join(blocks(ROOT / name, "python")), {})
    printed = capsys.readouterr().out
    assert "The soup was" in printed or "changed The movie " in printed
    assert "was cold" not in printed
