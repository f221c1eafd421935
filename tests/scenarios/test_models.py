"""Has spin try every interleaving of the protocols in tests/models."""

import re
import shutil

import pytest
from harness import SOURCE
from unusual import tool

MODELS = SOURCE / "tests/models"
# A kill stops every process where it stands, so those models cannot be asked about deadlock.
SEARCH_OPTIONS = {"arena": ["-E"], "flights": ["-E"], "write_index": []}
MISTAKES = [
    (model, mistake)
    for model in SEARCH_OPTIONS
    for mistake in sorted(set(re.findall(r"BROKEN_\w+", (MODELS / f"{model}.pml").read_text())))
]


def search(bench, model, switch):
    shutil.copy(MODELS / f"{model}.pml", bench.folder)
    bench.run(tool("spin"), f"-D{switch}", "-a", f"{model}.pml")
    # `provided` clauses rule out partial order reduction.
    reduction = ["-DNOREDUCE"] if SEARCH_OPTIONS[model] else []
    bench.run(tool("gcc"), "-w", "-DSAFETY", *reduction, "-o", "pan", "pan.c")
    report = bench.run("./pan", "-n", "-w20", *SEARCH_OPTIONS[model]).stdout
    assert "too small" not in report
    return report


@pytest.mark.parametrize(
    "model, switch",
    [("arena", "SOUND"), ("flights", "SOUND"), ("write_index", "SOUND"), ("write_index", "INDEX")],
)
def test_protocol_holds(bench, model, switch):
    report = search(bench, model, switch)

    assert "errors: 0" in report and "Search not completed" not in report, report


@pytest.mark.parametrize("model, mistake", MISTAKES)
def test_mistake_is_caught(bench, model, mistake):
    report = search(bench, model, mistake)

    assert re.search(r"pan:1: (assertion violated|invalid end state)", report), report
