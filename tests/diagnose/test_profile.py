"""The profile, the trace and the notebook's picture."""

import json
import pickle
from collections import Counter, defaultdict
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pytest
from typer.testing import CliRunner

from veclane import ops
from veclane.cli.app import app
from veclane.isa.program import Origin
from veclane.isa.registers import CYCLE_CLASSES
from veclane.kernel import Kernel
from veclane.kernel.kernel import recording_of
from veclane.sim import Config, LaneFault, Memory, run
from veclane.sim.benchmark import build
from veclane.sim.design import verilog_file
from veclane.sim.result import profile_of
from veclane.sim.source import source_text

from .bugs import TINY


def traced(kernel, path, backend="verilator", **memory):
    result = run(kernel, backend=backend, config=TINY, memory=Memory(**memory), trace=path)
    return result, json.loads(path.read_text())["traceEvents"]


def tracks(events):
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    found = defaultdict(list)
    for event in events:
        if event["ph"] != "M":
            found[names[event["tid"]] if event["ph"] == "X" else event["name"]].append(event)
    return found


def gathering(indices):
    k = Kernel()
    k.gather_out_to_ub(k.gm(np.ones(1 << 16, np.float32)), k.ub(np.int32(indices)), 1 << 16, 0)
    return k


def test_both_simulators_give_the_same_profile_and_trace(tmp_path):
    k = Kernel(strict=False)
    table = k.gm(np.arange(40, dtype=np.int32))
    tile = k.gather_out_to_ub(table, k.load(table), 40, 0)
    k.store(table, k.select(tile, 0, tile))
    (one, events), (other, others) = (
        traced(k, tmp_path / name, name, latency=9, stall=0.3) for name in ("icarus", "verilator")
    )
    assert one.profile == other.profile and events == others
    assert [entry["waited_for"] for entry in one.profile] == [None, 0, 1, 2]


@pytest.mark.parametrize(
    ("indices", "config", "latency", "limit"),
    [
        (range(1024), TINY, 10, "work"),
        (range(8), TINY, 100, "memory"),
        (range(8), TINY, 1, "setup"),
        (range(1024), TINY, 1000, "queue"),
        pytest.param(range(0, 1 << 16, 32), Config(), 10, "bus", marks=pytest.mark.slow),
    ],
)
def test_the_limit_follows_its_cause(indices, config, latency, limit):
    result = run(gathering(indices), backend="verilator", config=config, memory=Memory(latency))
    [entry] = result.profile
    assert entry["limit"] == limit
    assert entry["cycles"] == sum(entry["spent"].values()) == entry["end"] - entry["start"]
    assert entry["spent"]["work"] == result.counters["working"]


def test_a_load_beside_a_store_waits_for_the_shared_generator():
    k = Kernel()
    k.store(k.gm(np.zeros(2048, np.int32)), k.ub(np.ones(2048, np.int32)))
    k.load(k.gm(np.ones(8, np.int32)))
    assert run(k, backend="verilator", config=TINY).profile[1]["limit"] == "generator"


@pytest.mark.parametrize("elements", [1024, 32768], ids=["exact", "in periods"])
def test_the_trace_is_well_formed_and_adds_up_to_the_counters(elements, tmp_path):
    result, events = traced(build(elements, TINY), tmp_path / "trace.json", stall=0.1)
    found, counters = tracks(events), result.counters
    assert (result.cycles > 1 << 16) == (elements > 1024)
    assert {event["ph"] for event in events} == set("MXC")
    for track in ("dispatcher", "vector", "reader", "writer", "stalls"):
        assert found[track] and all(event["dur"] > 0 for event in found[track])
        assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(found[track]))

    slices = found["vector"] + found["reader"] + found["writer"]
    assert sorted(e["args"]["command"] for e in slices) == list(range(counters["commands"]))
    assert all(e["name"].endswith(f" test_profile.py:{e['args']['line']}") for e in slices)
    stalls = sum((Counter(event["args"]) for event in found["stalls"]), Counter())
    assert stalls == +Counter({name: counters[name] for name in CYCLE_CLASSES})

    def integral(name):
        return sum(a["args"]["mean"] * (b["ts"] - a["ts"]) for a, b in pairwise(found[name]))

    for way in ("read", "write"):
        assert integral(f"{way} bus use (%)") / 100 == pytest.approx(counters[f"{way}_beats"], 1e-3)
        assert integral(f"{way}s in flight") > 64


def test_requests_are_in_flight_for_the_latency(tmp_path):
    found = tracks(traced(gathering(range(32)), tmp_path / "trace.json", latency=100)[1])
    steps = pairwise(found["reads in flight"])
    total = sum(a["args"]["mean"] * (b["ts"] - a["ts"]) for a, b in steps)
    assert total == pytest.approx(32 * 100, 1e-3)


def test_a_fault_leaves_its_trace_and_an_empty_kernel_has_one(tmp_path):
    k = Kernel()
    result, events = traced(k, path := tmp_path / "trace.json")
    assert not tracks(events)["reader"] and "0 commands" in result._repr_html_()
    k.gather_out_to_ub(k.gm(np.ones(4, np.float32)), k.ub(np.int32([9])), 10, 0)
    with pytest.raises(LaneFault):
        traced(k, path)
    assert len(tracks(json.loads(path.read_text())["traceEvents"])["reader"]) == 1


@pytest.fixture
def veclane(tmp_path, monkeypatch):
    """Runs a kernel of 300 commands, from 100 lines."""
    monkeypatch.chdir(tmp_path)
    k = Kernel(strict=False)
    tile, bits = k.ub(np.ones(256, np.int16)), k.ub(np.ones(32, np.uint8))
    for n in range(300):
        k.compares(tile[: 256 if n % 100 == 77 else 16], 0, "LT", dst=bits)
    recording_of(k).origins[:] = [Origin("compares", "many.py", n % 100) for n in range(300)]
    k.save("many.vlk")
    return lambda *more: CliRunner().invoke(app, ["run", "many.vlk", *map(str, more)])


def test_hundreds_of_commands_have_a_short_profile_and_a_whole_one_in_json(veclane):
    options = ("--backend=verilator", "--preset=tiny")
    printed = veclane(*options).stdout
    assert len(printed.splitlines()) < 55
    assert "many.py:77 " in printed and "Left out: 80 more lines" in printed
    report = json.loads(veclane(*options, "--json").stdout)
    assert (len(report["profile"]), len(report["lines"])) == (300, 100)
    assert sum(e["cycles"] for e in report["profile"]) == sum(e["cycles"] for e in report["lines"])


def test_a_line_has_one_row_for_each_op_whatever_its_indices():
    k = Kernel(ub_bytes=4096)
    table, ids = k.gm(np.ones(4, np.float32)), k.gm(np.zeros((3, 2), np.int32))
    for row in range(3):
        ops.take(k, table, ids[row])
    lines = profile_of(run(k, backend="verilator", config=TINY)).line_records()
    assert [(line["op"], line["commands"]) for line in lines] == [("ops.take", 3)] * 3


def test_bad_options_are_refused_before_the_run(veclane):
    lane = verilog_file(TINY)
    for options, message in [
        (["--trace=many.vlk"], "many.vlk is an input, and would be overwritten"),
        (["--trace=no/t.json"], "no/t.json: No such file"),
        (["--trace=t", "--waves=t"], "cannot both be written to t"),
        (["--trace=t.sucl", "--waves=t.fst"], "cannot both be written to t.sucl"),
        (["--trace=t", "--backend=model"], "the model back end has no trace"),
        (["--window=1:9"], "a window needs waves"),
        (["--window=soon", "--waves=w.fst"], "--window takes FIRST:LAST"),
        (["--verilog=none.v"], "none.v: No such file"),
        (["--verilog", lane, "--preset=wide"], "was generated for tiny, not for wide"),
        (["--verilog", lane, "--backend=model"], "the model back end runs no Verilog"),
    ]:
        result = veclane(*options)
        assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = Counter(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1

    def handle_data(self, data):
        self.text += data


def test_a_notebook_shows_a_users_text_as_text(tmp_path):
    path = tmp_path / "<script>&.py"
    path.write_text('k.load(table)  # "><script>\x1b\n')
    k = Kernel()
    exec(compile(path.read_text(), path, "exec"), {"k": k, "table": k.gm(np.ones(4, np.int32))})
    result = pickle.loads(pickle.dumps(run(k, backend="verilator", config=TINY)))
    page = Page(result._repr_html_())
    assert "script" not in page.tags and page.tags["svg"] == page.tags["table"] == 1
    assert "<script>&.py:1" in page.text and f"{result.cycles} cycles" in page.text
    assert source_text(recording_of(k).origins[0]).endswith("<script>\\x1b")
    assert run(k, backend="model")._repr_html_() is None


def test_a_notebooks_picture_does_not_grow_with_the_kernel():
    k = Kernel()
    table, tile = k.gm(np.ones(8, np.int32)), k.ub(np.ones(8, np.int32))
    for _ in range(1200):
        k.load(table, dst=tile)
    result = run(k, backend="verilator", config=TINY, memory=Memory(latency=1))
    assert 100 < Page(result._repr_html_()).tags["path"] < 1000


def test_a_line_is_shown_only_from_a_python_file_that_still_has_the_op(tmp_path):
    for name, text in (("notes.txt", "load"), ("edited.py", "x = 1")):
        (tmp_path / name).write_text(text)
        assert source_text(Origin("load", str(tmp_path / name), 1)) == ""
