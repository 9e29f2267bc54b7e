import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from veclane import ops
from veclane.isa.arithmetic import Reduce
from veclane.isa.command import Command, Dialect, Head, MemoryBody, VectorBody
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit
from veclane.isa.program import BusError
from veclane.isa.registers import Mode
from veclane.kernel import Kernel, lower
from veclane.sim import Config, Memory
from veclane.sim.design import Design, verilog_file
from veclane.sim.simulator import simulate
from veclane.tb.stimulus import random_kernel
from veclane.waves.attribution import gm_range
from veclane.waves.decode import decode
from veclane.waves.dump import Dump
from veclane.waves.events import FaultEvent, Packet, Transaction
from veclane.waves.lane import Lane
from veclane.waves.report import row

TABLE = 0x1000


def events(dump, kind):
    [run] = decode(Lane(Dump(dump))).runs
    return [event for event in run.events if isinstance(event, kind)]


def test_commands_and_cycles_are_the_runs(recorded, program, decoded):
    dump, outcome = recorded
    assert tuple(packet.command for packet in events(dump, Packet)) == program.commands
    found = decoded(dump)
    assert [command["number"] for command in found["commands"]] == list(range(6))
    assert found["runs"][0]["counters"] == outcome.counters
    assert found["period_ns"] == 10 and found["warnings"] == [] and found["faults"] == []

    first, last = found["commands"][0]["cycle"], found["commands"][-1]["end"]
    assert last - first == outcome.observed["cycles"]
    [interval] = Lane(Dump(dump)).reset_intervals()
    busy = [interval.cycle(index) for index in np.flatnonzero(interval.high("counters.busy"))]
    assert busy == list(range(first + 1, first + 1 + outcome.cycles))


def test_transactions_have_the_memorys_latency_and_their_commands(recorded, decoded):
    dump, outcome = recorded
    bursts = decoded(dump)["transactions"]
    assert {(burst["latency"], burst["response"]) for burst in bursts} == {(20, "OKAY")}
    for kind in ("read", "write"):
        beats = sum(burst["beats"] for burst in bursts if burst["kind"] == kind)
        assert beats == outcome.counters[f"{kind}_beats"]
    gathered = [burst["address"] for burst in bursts if burst["command"] == 1]
    assert gathered == [TABLE + 4 * index // 8 * 8 for index in (5, 300, 77)]
    assert [burst["strobes"] for burst in bursts if burst["command"] == 5] == ["0xf0", "0xf"]


@pytest.mark.parametrize(
    ("options", "commands", "owners"),
    [
        ("--command 1", [1], [1, 1, 1]),
        ("--command store,Scatter --only writes", [], [4, 5, 5]),
        ("--command 2:3 --command 0", [0, 2, 3], [0]),
        ("--address 0x14b0:0x14b3", [1, 5], [1]),
        ("--address 0x100c --only writes", [], [5]),
        ("--address 0x1008:0x100b --only writes", [], []),
        ("--cycles 999999:", [], []),
    ],
)
def test_filters(recorded, decoded, options, commands, owners):
    found = decoded(recorded[0], *options.split())
    assert [command["number"] for command in found["commands"]] == commands
    assert [burst["command"] for burst in found["transactions"]] == owners


def test_a_range_of_cycles_keeps_what_is_under_way(recorded, decoded):
    dump, _ = recorded
    read = decoded(dump)["transactions"][0]
    for cycle, is_kept in {read["cycle"] - 1: 0, read["end"]: 1, read["end"] + 1: 0}.items():
        assert (read in decoded(dump, "--cycles", cycle)["transactions"]) == is_kept


def test_the_listing_reads_well(recorded, waves):
    dump, outcome = recorded
    text = waves(dump).stdout
    assert (
        "1  GATHER float32 [4] gm=0x1000 dst=0x120 src1=#0xbf800000 aux=0x100 dim=0 boundary=400\n"
        in text
    )
    assert "5    write 0x1008, 1 beat, 4 of 8 bytes (0xf0)\n" in text
    assert "reads: 4, latency 20 to 20, median 20\n" in text and "STATUS" not in text
    assert text.endswith(f"COUNT_CYCLES: {outcome.cycles}\n")
    assert "read FEATURES = 0x1ef\n" in waves(dump, "--only", "registers").stdout


@pytest.mark.parametrize("name", ["window.fst", "window.vcd"])
def test_a_window_holds_those_cycles_of_the_whole_run(recorded, record, program, decoded, name):
    whole = decoded(recorded[0])
    # For FST, in the middle of a command; for VCD, among open reads.
    start = whole["commands"][3] if name.endswith("fst") else whole["transactions"][2]
    first, last = start["cycle"] + 1, whole["transactions"][-1]["end"]
    dump, outcome = record(name, program, window=(first, last))
    part = decoded(dump)
    assert outcome.counters == recorded[1].counters
    assert (part["runs"][0]["first_cycle"], part["runs"][0]["last_cycle"]) == (first, last)

    def since(found, key, *facts):
        return [[each[fact] for fact in facts] for each in found[key] if each["cycle"] >= first]

    facts = ("transactions", "cycle", "address", "end", "latency", "strobes")
    assert since(part, *facts) == since(whole, *facts) != []
    if name.endswith("fst"):
        assert part["commands"][0]["problem"] == "it began before the dump"
        facts = ("commands", "cycle", "number", "fields")
        assert since(part, *facts)[1:] == since(whole, *facts) != []
    else:
        assert part["warnings"] == [
            "transactions that were open when the dump began are not listed: 3"
        ]


def test_pushed_commands_are_numbered_again_after_each_fault(record, program, decoded):
    k = Kernel(strict=False)
    table = k.gm(np.zeros(4, np.float32))
    k.gather_out_to_ub(table, k.ub(np.array([1, 9])), 10, 0)
    load = replace(program, commands=program.commands[:1])
    failing = replace(load, bus_error=BusError(range(TABLE, TABLE + 128), 3))
    dump, outside, failed, _ = record("faults.fst", lower(k), failing, load, pushed=True, stall=0.2)
    assert (outside.fault.cause, failed.fault.cause) == (Fault.GM_RANGE, Fault.BUS_READ)

    pushed = [packet.command for packet in events(dump, Packet) if packet.via == "registers"]
    assert pushed == [*lower(k).commands, *load.commands * 2]

    found = decoded(dump)
    assert [(each["cause"], each["command"], each["address"]) for each in found["faults"]] == [
        ("GM_RANGE", 0, outside.fault.address),
        ("BUS_READ", 1, None),
    ]
    # The bench resets the mask before each later program.
    assert [command["number"] for command in found["commands"]] == [0, 0, 1, 0, 1]
    assert [burst["response"] for burst in found["transactions"]] == ["OKAY", "DECERR", "OKAY"]
    assert [fault["cause"] for fault in decoded(dump, "--command=load")["faults"]] == ["BUS_READ"]


def test_an_index_fault_has_a_position_and_no_address(record, waves, decoded):
    k = Kernel(ub_bytes=4096)
    ops.take(k, k.gm(np.ones(4, bool)), k.gm(np.int32([1, 0, 4])))
    dump, _ = record("index.fst", lower(k), latency=1)
    [fault] = decoded(dump)["faults"]
    assert (fault["cause"], fault["position"], fault["address"]) == ("INDEX_RANGE", 2, None)
    assert decoded(dump, "--address", 2)["faults"] == []
    text = waves(dump, "--only=commands,faults,registers").stdout
    assert "INDEX_SELECT bool [3] " in text and " dialect=DEVICE check_index=1\n" in text
    assert "1  FAULT INDEX_RANGE at position 2 of the index: " in text
    assert "read FAULT_CAUSE = 0x6\n" in text


@pytest.mark.parametrize("opcode", Opcode, ids=lambda opcode: opcode.name)
def test_a_command_is_listed_with_the_operands_and_options_of_its_row(opcode):
    head = Head(opcode=opcode, dst=1, src0=3, src1=4, aux=5, dialect=Dialect.DEVICE, check_index=1)
    head = replace(head, keep_lines=1, reduce=Reduce.ADD)
    body = VectorBody(pitch=2) if opcode.unit is Unit.VECTOR else MemoryBody()
    text = row(Packet(2, "stream", Command(head, body), cycle=1))[-1]
    listed = dict(word.split("=") for word in text.split() if "=" in word and "gm=" not in word)
    operands = {slot.name.lower(): hex(slot + 1) for slot in opcode.operands}
    assert text.split()[0] == opcode.name and list(listed) == [*operands, *opcode.op.options]
    assert operands.items() <= listed.items()


def test_a_memory_command_with_no_axes_reaches_nothing():
    body = MemoryBody(pointer=TABLE, allocation_end=2 * TABLE)
    assert not gm_range(Command(Head(opcode=Opcode.LOAD), body), 32)


def test_a_dump_of_release_0_1_decodes_as_it_did_then(decoded, waves, tmp_path):
    dump = Path(shutil.copy(Path(__file__).with_name("release_0_1.fst"), tmp_path))
    then = json.loads(Path(__file__).with_name("release_0_1.json").read_text())
    for command in then["commands"]:
        command["fields"] |= {"check_index": 0, "keep_lines": 0}
        command["fields"] |= {"operation": "ADD", "reduce": "NONE"}
    then["faults"][0]["position"] = None
    assert decoded(dump) == then
    waves(dump, "--view", 254)
    assert "veclane_tally.cycle" in (text := dump.with_suffix(".gtkw").read_text())
    assert "[markername] E4 GATHER" in text


def test_no_transaction_is_given_to_a_command_that_is_not_running(record):
    ops = ("load", "store", "gather_out_to_ub", "index_select", "scatter_ub_to_out", "index_put")
    program = lower(random_kernel(1, ub_bytes=1024, commands=24, ops=ops))
    dump, _ = record("random.fst", program, stall=0.1, latency=5)
    [interval] = Lane(Dump(dump)).reset_intervals()
    running = {}
    for unit, kind in ((Unit.READER, "read"), (Unit.WRITER, "write")):
        starts = interval.transfers(f"{unit.name.lower()}.control__job__")
        ends = np.flatnonzero(interval.high(f"{unit.name.lower()}.control__done"))
        numbers = interval.values("dispatcher.number", starts)
        for number, start, end in zip(numbers, starts, ends, strict=True):
            running[number] = (kind, interval.cycle(start), interval.cycle(end))

    bursts, certain = events(dump, Transaction), set()
    for burst in bursts:
        first, last = (owner.number for owner in burst.commands)
        assert any(
            first <= n <= last and kind == burst.kind and start < burst.cycle < burst.end <= end
            for n, (kind, start, end) in running.items()
        )
        certain |= {program.commands[first].head.opcode} if first == last else set()
    assert {Opcode.LOAD, Opcode.STORE, Opcode.GATHER, Opcode.SCATTER} <= certain


def test_copies_of_one_tensor_are_told_apart_and_gathers_from_it_are_not(repetitive, decoded):
    dump, _ = repetitive
    found = decoded(dump)
    owners = [burst["possible_commands"] for burst in found["transactions"]]
    assert owners == [[0, 0], [1, 1], *[[2, 3]] * 4]
    assert [command["end"] is None for command in found["commands"][:4]] == [
        False,
        False,
        True,
        True,
    ]
    assert len(decoded(dump, "--command", 3)["transactions"]) == 4


async def fetch_twice(program, lane):
    await lane.set_mode(Mode.DONE_IRQ)
    await lane.execute(program, fetched=True)
    await lane.execute(program, fetched=True, abort_after=1)


@pytest.mark.slow
def test_a_ring_is_followed_and_its_end_is_no_fault(program, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])  # The simulator imports this file.
    config, path = Config.preset("tiny"), tmp_path / "ring.fst"
    options = {"backend": "icarus", "config": config, "memory": Memory(latency=3), "waves": path}
    simulate(partial(fetch_twice, program), Design(verilog_file(config)), **options)
    fetched = [packet.command for packet in events(path, Packet) if packet.via == "ring"]
    assert tuple(fetched[: len(program.commands)]) == program.commands
    assert [fault.cause for fault in events(path, FaultEvent)] == [Fault.ABORTED]
