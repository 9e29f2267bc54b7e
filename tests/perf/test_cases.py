"""What the cases compute, on the model. Their cycles are the RTL tests' concern."""

import json
from dataclasses import replace

import numpy as np
import pytest

from veclane.perf.case import Case
from veclane.perf.measure import Totals, add_up, run_trial
from veclane.perf.plan import plan_bench
from veclane.perf.rates import RATES
from veclane.perf.report import Report, suite_mean
from veclane.perf.streams import stream_trial, stream_trials
from veclane.sim import Config, Memory, Mismatch
from veclane.workloads.method import Method
from veclane.workloads.sampling import Sample, Window

MATRIX = "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n"


def plan(*sources, config=Config(), op=None, **method):  # noqa: B008
    return plan_bench(map(str, sources), config, Method(**method), op, None)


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
    for case in plan("patterns", "rates", config=config, length=512).cases:
        for trial in case.trials(config):
            run_trial(trial, "model", config, Memory())
            assert trial.expected.any()


def test_the_rates_have_their_stated_sizes():
    sizes = dict.fromkeys(RATES, 16384)
    sizes |= {name: 65536 for name in RATES if "compares" in name or "select" in name}
    sizes |= dict.fromkeys(["index-put", "index-select", "load", "store"], 131072)
    sizes |= {"take": 2048 * 256, "elementwise": 65536, "aggregate": 8192 * 32}
    sizes["aggregate-unsorted"] = sizes["aggregate"]
    for case in plan("rates").cases:
        assert {trial.work for trial in case.trials(Config())} == {sizes.pop(case.name)}
    assert not sizes


def test_a_wrong_result_is_a_mismatch():
    trial = stream_trial("scatter", np.array([4, 2, 4]), Config())
    assert trial.expected.tolist() == [-2, -3]
    with pytest.raises(Mismatch, match="NumPy"):
        run_trial(replace(trial, expected=trial.expected[::-1]), "model", Config(), Memory())


def test_a_scatter_add_takes_the_streams_of_the_scatter(folder):
    made = plan(folder, op="scatter-add")
    assert rows(made) == [("scatter-add", name) for name in ("both.json", "list.txt", "m.mtx")]
    with pytest.raises(ValueError, match="scatter-add does not support float64"):
        plan(folder, op="scatter-add", dtype="float64")


@pytest.mark.parametrize("whole", [False, True], ids=["in UB", "whole"])
@pytest.mark.parametrize(("row", "sums"), [(1, [-1, -2]), (2, [[-2, -2], [-3, -4]])])
def test_a_scatter_add_accumulates(whole, row, sums):
    method = Method(row=row, whole=whole)
    trial = stream_trial("scatter-add", np.array([4, 2, 4, -1]), Config(), method)
    run_trial(trial, "model", Config(), Memory())
    assert trial.expected.tolist() == sums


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


def test_a_small_buffer_runs_all_of_a_stream_in_pieces_and_says_so():
    tiny = Config.preset("tiny")
    made = plan("random", config=tiny, op="gather", length=5000)
    assert [trial.work for trial in made.cases[0].trials(tiny)] == [2048, 2048, 904]
    [note] = Report(made, "icarus", tiny, Memory(), dict.fromkeys(made.cases)).notes()
    assert "in pieces of 2,048 indices" in note


@pytest.mark.parametrize("op", ["gather", "scatter"])
@pytest.mark.parametrize("whole", [False, True], ids=["in UB", "whole"])
@pytest.mark.parametrize(
    ("dtype", "row"),
    [("float32", 1), ("uint8", 1), ("uint8", 3), ("BFloat16", 16), ("int64", 1), ("float64", 100)],
)
def test_any_type_and_row_gives_numpys_result(op, whole, dtype, row):
    config, method = Config(ub_bytes=1024), Method(None, dtype, row, whole)
    indices = np.array([9, 2, -1, 9, 1 << 28, 0, 2] * 3)
    trials = list(stream_trials(op, Sample([Window(indices)], "all"), method, config))
    assert sum(trial.work for trial in trials) == 21 * row
    for trial in trials:
        run_trial(trial, "model", config, Memory())
        assert trial.expected.dtype.name == dtype.lower()
    assert trials[0].expected.all(axis=tuple(range(1, 1 + (row > 1))))[0]


def test_a_whole_job_has_its_indices_and_its_data_on_the_bus():
    indices, whole = np.arange(800) % 80, Method(whole=True)
    assert stream_trial("gather", indices, Config()).bus_words == 10
    assert stream_trial("gather", indices, Config(), whole).bus_words == 100 + 10
    assert stream_trial("scatter", indices, Config(), whole).bus_words == 100 + 100


def test_a_row_that_ub_cannot_hold_is_refused():
    [case] = plan("random", op="gather", row=256, length=4).cases
    with pytest.raises(ValueError, match="row of 1,024 bytes does not fit ub_bytes=1024"):
        list(case.trials(Config(ub_bytes=1024)))


def test_totals_count_each_trial_by_its_weight():
    trial = stream_trial("gather", np.arange(80), Config())
    runs = [
        (
            replace(trial, weight=1.5),
            {"cycles": 3, "working": 1, "stall_bank": 1, "stall_setup": 1},
        ),
        (trial, {"cycles": 20, "working": 20, "stall_bank": 0, "stall_setup": 0}),
    ]
    totals = add_up(runs, latency=10)
    assert (totals.work, totals.limit_cycles, totals.bus_words) == (200, 50, 25)
    assert (totals.simulated_work, totals.simulated_cycles) == (160, 23)
    assert totals.counters == {"cycles": 24, "working": 20, "stall_bank": 2, "stall_setup": 2}


def test_the_mean_is_geometric_and_leaves_out_patterns_beside_files():
    def row(work, built_in):
        case = Case("", lambda _: [], "", built_in=built_in)
        figures = {"limit_cycles": 5, "bus_words": 0, "simulated_work": 0, "simulated_cycles": 0}
        return {case: Totals(work=work, counters={"cycles": 10}, **figures)}

    assert suite_mean(row(20, False) | row(80, False) | row(1, True)) == pytest.approx((2, 4, 8))
    assert suite_mean(row(10, True) | row(90, True)) == pytest.approx((2, 3, 6))
