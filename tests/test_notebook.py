import json
import math
import pickle
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from retone.results import AimResult, Edit, Result, Trace, TraceStep

SVG = "{http://www.w3.org/2000/svg}"
WARM = Result(
    "The soup was cold.",
    "positive",
    "The soup was warm.",
    "changed",
    aims=(AimResult("sentiment", "positive", 0.03, 0.98, True),),
    edits=(Edit(13, 17, "cold", "warm"),),
)


def shown(thing):
    return ElementTree.fromstring(f"<cell>{thing._repr_html_()}</cell>")


def texts(tree, tag):
    return ["".join(element.itertext()) for element in tree.iter(tag)]


def chain(number, energies, name="classifier"):
    return [
        TraceStep(0, number, step, "text", energy + 1, {name: energy, "hamming": 1.0}, 0.1, step == 1, step)
        for step, energy in enumerate(energies)
    ]


def heights(plot):
    return [[float(p.split(",")[1]) for p in line.get("points").split()] for line in plot.iter(f"{SVG}polyline")]


def test_a_result_shows_its_edits_probabilities_and_alternatives():
    other = replace(WARM, edits=(Edit(13, 13, "", "not "),), status="not_reached", reason="too cold")
    cell = shown(replace(WARM, alternatives=(other,)))
    assert texts(cell, "del") == ["cold"]
    assert texts(cell, "ins") == ["warm", "not "]
    assert "changed · positive 3% → 98%" in texts(cell, "div")
    assert "not_reached · positive 3% → 98% · too cold" in texts(cell, "div")


def test_a_users_text_stays_text():
    text = "<b>$5</b> & $6"
    cell = shown(Result(text, "x", text, "error", edits=(Edit(0, 3, "<b>", "<i>"),), error="<u>no</u>"))
    assert {element.tag for element in cell.iter()} == {"cell", "div", "del", "ins", "span"}
    assert "<b><i>$5</b> & $6" in texts(cell, "div")
    assert all(piece.count("$") <= 1 for piece in cell.itertext())


def test_a_trace_is_still_a_tuple_of_steps():
    steps = tuple(chain(0, [3.0, 1.0]))
    trace = pickle.loads(pickle.dumps(replace(WARM, trace=steps))).trace
    assert isinstance(trace, Trace)
    assert trace == steps


def test_a_trace_plots_a_line_for_each_chain_and_expert():
    interleaved = sorted([*chain(0, [9.0, 5.0, 1.0], "<style>"), *chain(1, [9.0] * 3, "<style>")], key=lambda s: s.step)
    energy, experts, _, acceptance = shown(Trace(interleaved))[0]
    falling, flat = heights(energy)
    assert falling[0] < falling[1] < falling[2]  # SVG's y runs downward
    assert flat == [falling[0]] * 3
    assert len(heights(experts)) == 4
    assert {"<style>", "hamming"} <= set(texts(experts, f"{SVG}text"))
    assert {"1", "0.5"} <= set(texts(acceptance, f"{SVG}text"))


@pytest.mark.parametrize("energies", [[1.0], [math.inf, math.inf], [math.inf, 2.0]])
def test_odd_traces_plot_only_finite_points(energies):
    lines = heights(shown(Trace(chain(0, energies))))
    assert lines
    assert all(math.isfinite(height) for line in lines for height in line)


def test_an_empty_trace_says_how_to_get_one():
    assert "trace=True" in WARM.trace._repr_html_()


def test_the_example_notebook_plots_a_chain_that_follows_its_energy(capsys):
    notebook = json.loads((Path(__file__).parent.parent / "examples/two_experts.ipynb").read_text("utf-8"))
    code, names = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"], {}
    exec("\n".join(code), names)
    _, experts, *_ = shown(eval(code[2].splitlines()[-1], names))[0]
    assert {"cheerful", "hamming"} <= set(texts(experts, f"{SVG}text"))
    assert "rejected  The soup was" in capsys.readouterr().out
    visits, count = names["visits"], len(names["steps"])
    assert max(abs(visits[text] / count - share) for text, share in names["truth"].items()) < 0.04
