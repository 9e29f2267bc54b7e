"""On a lane with a real bug, a failure names the command that went wrong, and one of its cycles."""

import inspect
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

from veclane.kernel import Kernel
from veclane.sim.errors import BusViolation, SimulationError

from .bugs import broken, failure


def here():
    return f"{__file__}:{inspect.currentframe().f_back.f_lineno}"


def blames(error, command, call, *facts):
    error = pickle.loads(pickle.dumps(error))
    ran = error.result.profile[command]
    assert str(error).startswith(f"command {command} is the first to go wrong: {call}\n")
    assert error.command == command
    assert ran["start"] < error.cycle <= ran["end"]
    assert [fact for fact in (f" {error.cycle}, when ", *facts) if fact not in str(error)] == []


def test_a_select_bug_whose_result_was_stored_and_overwritten():
    k = Kernel(strict=False)
    values = np.arange(8, dtype=np.int16).reshape(2, 4)
    out, tile, mask = k.gm(np.zeros_like(values)), k.ub(values), k.ub(np.zeros_like(values))
    k.compares(tile, 3, "LT")
    _, place = k.select(tile, -1, mask, dst=tile), here()
    k.store(out, tile)
    k.load(k.gm(values), dst=tile)
    blames(
        failure(k, broken("the last word is selected backwards")),
        1,
        f"select at {place}",
        "k.select(tile, -1, mask, dst=tile)",
        "element  [1, 0] of kernel.tensors[1]",
        "expected 4 (bits 0x0004)\n  actual   -1 (bits 0xffff)",
        "got 3 more elements wrong",
        "mask is 0 (bits 0x0000), in kernel.tensors[2][1, 0]",
        "veclane.vector.dst__payload.data",
        "In the end, kernel.tensors[0], GmTensor",
    )


def test_an_address_bug_among_overlapping_writes():
    k = Kernel()
    table, values = k.gm(np.zeros(32, np.float32)), k.ub(np.float32([1.5, 2.5]))
    k.scatter_ub_to_out(table, values, k.ub(np.int32([0, 1])), 32, 0)
    _, place = k.scatter_ub_to_out(table, values, k.ub(np.int32([17, 27])), 32, 0), here()
    k.scatter_ub_to_out(table, values, k.ub(np.int32([4, 5])), 32, 0)
    k.load(table[16:20])
    error = failure(k, broken("a scattered element loses an address bit"))
    assert error.result.profile[1]["start"] < error.result.profile[0]["end"]
    facts = ("[19] of kernel.tensors[0]", "actual   2.5 (bits 0x40200000)", "veclane.m_axi_awaddr")
    blames(error, 1, f"scatter_ub_to_out at {place}", *facts)


@pytest.mark.slow
def test_a_strobe_bug_among_overlapping_writes():
    k = Kernel()
    out, tile = k.gm(np.zeros((3, 8), np.int16)), k.ub(np.full(8, 0x1234, np.int16))
    k.store(out[0], tile)
    _, place = k.store(out[1, :5], tile[:5]), here()
    k.store(out[2], tile)
    k.load(out)
    facts = ("[1, 4] of kernel.tensors[0]", "actual   52 (bits 0x0034)", "veclane.m_axi_wstrb")
    blames(failure(k, broken("a partial beat loses a strobe")), 1, f"store at {place}", *facts)


def test_a_bug_inside_a_ram_is_not_blamed_on_the_unit():
    k = Kernel()
    table, tile = k.gm(np.ones(4, np.float32)), k.ub(np.float32([5, 6, 7, 8]))
    _, place = k.load(table[:3], dst=tile[:3]), here()
    k.store(table, tile)
    facts = ("[3] of kernel.tensors[1]", "expected 8.0", "buffer.ram_1.wr_en", "look in the buffer")
    blames(failure(k, broken("a RAM ignores its byte enables")), 0, f"load at {place}", *facts)


@pytest.mark.parametrize(
    ("hazard", "command", "facts"),
    [
        ("read after write", 1, ["carried the wrong value"]),
        pytest.param("write after read", 0, ["reader.tile__payload.data"], marks=pytest.mark.slow),
        ("write after write", 1, ["the right value, too early"]),
    ],
)
def test_a_missed_hazard_names_both_commands(hazard, command, facts):
    k = Kernel(strict=False)
    index, zeros = k.ub(np.arange(64, dtype=np.int32)), k.ub(np.zeros(8, np.int32))
    table = k.gm(np.arange(100, 164, dtype=np.int32))
    tile, gather = k.gather_out_to_ub(table, index, 64, 0), f"gather_out_to_ub at {here()}"
    src, dst = {
        "read after write": (tile[56:], None),
        "write after read": (zeros, index[56:]),
        "write after write": (zeros, tile[56:]),
    }[hazard]
    _, select = k.select(src, 0, zeros, dst=dst), f"select at {here()}"
    blames(
        failure(k, broken("nothing waits for the reader")),
        command,
        (gather, select)[command],
        f"hazard   {hazard}, ",
        f"command 1 ({select}) started",
        f"while command 0 ({gather}) ran",
        *facts,
    )


@pytest.mark.slow
def test_a_fault_that_the_model_does_not_have_is_traced_to_its_hazard():
    k = Kernel()
    table, index = k.gm(np.ones(4, np.float32)), k.ub(np.int32([99]))
    k.load(k.gm(np.int32([2])), dst=index)
    _, place = k.gather_out_to_ub(table, index, 100, 0), here()
    facts = (
        "expected no fault\n  actual   GM_RANGE",
        "fault_address",
        "read after write",
    )
    error = failure(k, broken("nothing waits for the reader"))
    blames(error, 1, f"gather_out_to_ub at {place}", *facts)


def test_a_broken_bus_rule_names_the_running_command():
    k = Kernel()
    _, place = k.load(k.gm(np.ones(4, np.float32))), here()
    error = failure(k, broken("a gathered element gains an address bit"), BusViolation)
    assert f"running  command 0 (load at {place}), in the reader" in str(error)
    assert "To open the waves at cycle" in str(error)


def test_a_hang_leaves_its_files_and_says_what_each_command_waits_for():
    k = Kernel(strict=False)
    table = k.gm(np.ones(4, np.float32))
    _, first = k.load(table), here()
    tile, second = k.load(table), here()
    _, third = k.compares(tile, 0, "LT"), here()
    files = {"waves": "hung.fst", "trace": "hung.json"}
    message = str(failure(k, broken("a read is never answered"), SimulationError, **files))
    assert re.sub(r"since cycle \d+", "since", message.partition("  running")[2]).startswith(
        f"  command 0 (load at {first}), in the reader since\n"
        "           waits for its AXI transactions to finish\n"
        f"  running  command 1 (load at {second}), in the reader since\n"
        "           waits for command 0, which must complete first\n"
        f"  next     command 2 (compares at {third})\n"
        "           waits for command 1, whose memory it shares\n"
    )
    assert message.endswith("hung.gtkw") and Path("hung.fst").stat().st_size
    events = json.loads(Path("hung.json").read_text())["traceEvents"]
    stuck, _ = (event for event in events if event.get("cat") == "reader")
    assert stuck["name"].endswith("(unfinished)") and stuck["args"]["stuck_in"] == "memory"
    assert stuck["ts"] == stuck["args"]["start"] + 1 and stuck["dur"] > 2000


def test_without_its_inner_signals_a_lane_is_checked_and_the_message_says_what_is_missing():
    text = broken("the last word is selected backwards")
    verilog = text.replace("vector_scoreboard", "board_0")
    k = Kernel(strict=False)
    k.select(k.ub(np.int16([1, 2])), -1, k.ub(np.int16([0, 0])))
    error = failure(k, verilog)
    assert (error.command, error.cycle, error.result.profile) == (None, None, [])
    assert "in 2 of 2 elements, first at [0]" in str(error)
    assert "The first wrong command cannot be told, because " in str(error)
    assert "there can be no trace, because " in str(failure(k, verilog, ValueError, trace="t.json"))
