import json

import numpy as np
import pytest

from veclane.isa.config import Config
from veclane.workloads.files import read_workload
from veclane.workloads.method import Method
from veclane.workloads.workload import from_stream

WINDOW = Method().window


def sample_of(indices, method=Method()):  # noqa: B008
    return from_stream(np.array_split(indices, 7), method, []).samples["gather"]


def cycles(indices, miss):
    """A stand-in for a lane that is unlike the sampler's models: its cache never evicts."""
    return 100 + max(len(indices) / 8, miss * len(np.unique(indices // 8)))


def trace(name):
    position = np.arange(80 * WINDOW if name == "slow phase" else 24 * WINDOW + 100)
    generator = np.random.default_rng(0)
    is_random = {
        "fast start": position >= 16_384,
        "slow phase": abs(position - 1_000_000) < 10_000,
        "period of windows": position // WINDOW % 8 == 5,
        "odd period": position % 77_777 < 9_000,
        "ramp": generator.random(len(position)) < (position / len(position)) ** 3,
    }[name]
    return np.where(is_random, generator.integers(1 << 20, size=len(position)), position % 512)


@pytest.mark.parametrize(
    "name", ["fast start", "slow phase", "period of windows", "odd period", "ramp"]
)
def test_a_few_windows_predict_the_whole_trace(name):
    indices = trace(name)
    sample = sample_of(indices)
    assert (sample.extent, sample.total) == ("windows", len(indices))
    assert len(sample.windows) <= 12
    windows = np.split(indices, range(WINDOW, len(indices), WINDOW))
    for miss in 1, 64:
        whole = sum(cycles(window, miss) for window in windows)
        estimate = sum(cycles(window.indices, miss) * window.weight for window in sample.windows)
        assert estimate == pytest.approx(whole, rel=0.05)


def test_a_short_trace_runs_in_full():
    sample = sample_of(np.arange(2 * WINDOW))
    assert sample.summary == "all 65,536 indices"
    assert np.array_equal(np.concatenate([w.indices for w in sample.windows]), range(2 * WINDOW))


def test_a_length_takes_the_start():
    sample = sample_of(np.arange(3 * WINDOW), Method(length=70_000))
    assert sample.summary == "the first 70,000 indices"
    assert np.array_equal(sample.windows[0].indices, range(70_000))
    assert sample_of(np.arange(9), Method(length=10)).summary == "all 9 indices"


def test_spatter_entries_count_by_their_length(tmp_path):
    entries = [
        {"pattern": [0], "delta": 64, "count": 10**9},
        {"pattern": "UNIFORM:8:1:NR", "count": 500_000_000},
        {"pattern": [0], "count": 5},
    ]
    (tmp_path / "s.json").write_text(json.dumps(entries))
    sample = read_workload(tmp_path / "s.json", Method()).samples["gather"]
    assert sample.total == 5_000_000_005
    steps = {int(w.indices[1] - w.indices[0]): len(w.indices) * w.weight for w in sample.windows}
    assert steps == pytest.approx({64: 1e9, 1: 4e9})


@pytest.mark.parametrize(
    ("method", "ub_bytes", "capacity"),
    [(Method(), 1 << 18, 32_768), (Method(row=64), 1 << 18, 1008), (Method(row=255), 1024, 0)],
)
def test_what_ub_holds(method, ub_bytes, capacity):
    assert method.capacity(Config(ub_bytes=ub_bytes)) == capacity


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"length": 0}, "length must be from 1"),
        ({"row": 1 << 20}, "row must be from 1 to 16,384"),
        ({"dtype": "flaot16"}, "did you mean 'float16'"),
    ],
)
def test_a_bad_method_is_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        Method(**fields)
