"""What the cases compute, on the model. Their cycles are the RTL tests' concern."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from veclane.perf.case import Case
from veclane.perf.measure import Measurement, run_trial, suite_mean
from veclane.perf.plan import Plan
from veclane.perf.rates import RATES
from veclane.perf.streams import stream_trial
from veclane.sim import Config, Memory, Mismatch

MATRIX = "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n"


def plan(*sources, config=Config(), **options):  # noqa: B008
    made = Plan(config, **options)
    made.add(map(str, sources))
    return made


def rows(made):
    return [(case.suite, case.name) for case in made.cases]


@pytest.fixture
def folder(tmp_path):
    entries = [{"pattern": [0]}, {"pattern": [1], "kernel": "Scatter"}]
    (tmp_path / "both.json").write_text(json.dumps(entries))
    (tmp_path / "gathers.json").write_text(json.dumps(entries[:1]))
    (tmp_path / "list.txt").write_text("3\n1\n")
    (tmp_path / "m.mtx").write_text(MATRIX)
    return tmp_path


@pytest.mark.parametrize(
    "config",
    [Config(), Config.preset("tiny"), Config(ub_bytes=1024)],
    ids=["default", "tiny", "1K"],
)
def test_every_built_in_case_gives_numpys_result(config):
    for case in plan("patterns", "rates", config=config).cases:
        for trial in case.trials(config):
            run_trial(trial, "model", config, Memory())
            assert trial.expected.any()


def test_the_rates_have_their_stated_sizes():
    sizes = dict.fromkeys(RATES, 16384)
    sizes |= {name: 65536 for name in RATES if "compares" in name or "select" in name}
    sizes |= dict.fromkeys(["index-put", "index-select", "load", "store"], 131072)
    sizes["take"] = 2048 * 256
    for case in plan("rates").cases:
        assert {trial.work for trial in case.trials(Config())} == {sizes.pop(case.name)}
    assert not sizes


def test_a_wrong_result_is_a_mismatch():
    trial = stream_trial("scatter", np.array([4, 2, 4]), Config())
    assert trial.expected.tolist() == [-2, -3]
    with pytest.raises(Mismatch, match="NumPy"):
        run_trial(replace(trial, expected=trial.expected[::-1]), "model", Config(), Memory())


@pytest.mark.parametrize("op", ["gather", "scatter"])
def test_a_table_of_a_gigabyte_with_padding(op):
    trial = stream_trial(op, np.array([1 << 28, -1, 7, 0]), Config())
    run_trial(trial, "model", Config(), Memory())
    assert len(set(trial.expected.tolist()) - {0}) == 3


@pytest.mark.parametrize(
    ("stream", "limit"), [(np.arange(100), 13), (np.arange(100) * 4, 50), (np.zeros(17, int), 3)]
)
def test_the_limit_is_set_by_the_lanes_or_by_the_bus(stream, limit):
    assert stream_trial("gather", stream, Config()).limit(latency=64) == limit + 64


def test_the_suites_of_a_folder(folder):
    gathers = [("gather", name) for name in ("both.json", "gathers.json", "list.txt", "m.mtx")]
    assert rows(plan(folder)) == [*gathers, ("scatter", "both.json"), ("scatter", "m.mtx")]
    assert rows(plan(folder, op="gather")) == gathers
    scatters = plan(folder, op="scatter")
    assert rows(scatters) == [("scatter", name) for name in ("both.json", "list.txt", "m.mtx")]
    assert scatters.notes == ["gathers.json has no scatter entry"]
    with pytest.raises(ValueError, match="nothing to run"):
        plan(folder / "gathers.json", op="scatter")


def test_a_small_buffer_cuts_the_streams_and_says_so():
    tiny = Config.preset("tiny")
    made = plan("random", config=tiny)
    assert [trial.work for case in made.cases for trial in case.trials(tiny)] == [2048, 2048]
    assert made.notes == ["streams are cut to their first 2,048 indices, to fit ub_bytes=16384"]


def test_the_mean_is_geometric_and_leaves_out_patterns_beside_files():
    def row(work, built_in):
        case = Case(name="", suite="gather", trials=lambda _: [], built_in=built_in)
        return Measurement(case, work, 5, 0, Counter(cycles=10))

    assert suite_mean([row(20, False), row(80, False), row(1, True)]) == pytest.approx((2, 4, 8))
    assert suite_mean([row(10, True), row(90, True)]) == pytest.approx((2, 3, 6))
