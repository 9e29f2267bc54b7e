"""The harness and the driver, against a mock: the memory's timing to the cycle, and each guard."""

import numpy as np
import pytest

from veclane.isa.sparse import SparseMemory
from veclane.sim import Config
from veclane.sim.errors import SimulationError

from .mock_lane import OVERHEAD, PERMIT, Action, command, play

both = pytest.mark.parametrize("backend", ["icarus", "verilator"])


@both
@pytest.mark.parametrize(("latency", "cycles"), [(0, 1), (1, 1), (37, 37)])
def test_latency_is_exact_and_beats_follow_one_a_cycle(backend, latency, cycles):
    outcome = play(
        backend, command(Action.READ, beats=5), command(Action.WRITE, beats=3), latency=latency
    )
    assert outcome.cycles == 2 * OVERHEAD + (cycles + 4) + (2 + cycles)
    assert (outcome.observed["read_beats"], outcome.observed["write_beats"]) == (5, 3)


@both
@pytest.mark.parametrize(("read_delay", "seen"), [(20, 0xEE), (21, 0x01)])
def test_a_write_is_visible_only_after_its_response(backend, read_delay, seen):
    gm = SparseMemory()
    gm.write(0x1000, np.full(8, 0xEE, np.uint8))
    race = command(Action.READ | Action.WRITE, read_delay=read_delay)
    assert play(backend, PERMIT, race, gm=gm, latency=20).image.ub == bytes([seen] * 8)


@both
def test_bytes_without_a_strobe_are_neither_written_nor_checked(backend):
    address = (1 << 39) + 0xFF0
    gm = SparseMemory()
    gm.write(address, np.full(16, 9, np.uint8))
    write = command(Action.WRITE | Action.LOW_STROBES | Action.X_DATA, address, beats=2)
    written = play(backend, write, gm=gm).image.gm.read(address, 16)
    assert written.tolist() == [1] * 4 + [9] * 4 + [2] * 4 + [9] * 4
    assert gm.read(address, 16).tolist() == [9] * 16


def test_both_simulators_stall_in_the_same_cycles():
    commands = [command(Action.READ | Action.WRITE, beats=n, read_delay=n) for n in range(1, 40)]
    icarus, verilator, reseeded = (
        play(backend, PERMIT, *commands, latency=3, stall=0.6, seed=seed)
        for backend, seed in [("icarus", 2**64 - 1), ("verilator", 2**64 - 1), ("verilator", 1)]
    )
    assert icarus.observed == verilator.observed != reseeded.observed
    assert icarus.image.ub == verilator.image.ub


@pytest.mark.parametrize(("action", "channels"), [(Action.READ, 2), (Action.WRITE, 3)])
def test_each_channel_stalls_at_the_asked_rate(action, channels):
    """At 3/4, a channel waits for 3 cycles on average, and two side by side for 4.7."""
    free, stalled = (
        play("verilator", *[command(action)] * 3000, latency=1, stall=stall) for stall in (0, 0.75)
    )
    waits = {2: 3 + 3, 3: 33 / 7 + 3}[channels]
    assert (stalled.cycles - free.cycles) / 3000 == pytest.approx(waits, rel=0.05)


@both
def test_pages_are_found_and_made_anywhere_in_gm(backend):
    """These pages share a bucket of the hash table under Icarus."""
    first, second, new = (4096 * (5 + 16381 * n) for n in (0, 1000, 77))
    gm = SparseMemory()
    for address, byte in (first, 3), (second, 4):
        gm.write(address, np.full(16, byte, np.uint8))
    commands = [command(Action.WRITE, new + 4088), command(Action.WRITE, second + 8)]
    image = play(backend, *commands, command(Action.READ, first), gm=gm, latency=1).image
    assert image.ub == bytes([3] * 8)
    assert image.gm.read(second, 16).tolist() == [4] * 8 + [1] * 8
    assert image.gm.read(new + 4080, 16).tolist() == [0] * 8 + [1] * 8


@both
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (
            command(Action.HANG | Action.IGNORE_REGISTERS),
            "no answer to an AXI4-Lite read of register",
        ),
        (command(Action.HANG), "hung(.|\n)*STATUS: BUSY\n  commands: 1 of 2 sent"),
        (
            command(Action.READ | Action.NEVER_READY),
            "hung(.|\n)*to take read data(.|\n)*1 reads, 0 writes",
        ),
        (
            command(Action.WRITE | Action.NEVER_READY),
            "hung(.|\n)*write response(.|\n)*0 reads, 1 writes",
        ),
        (command(Action.READ | Action.FOREVER, beats=200), "livelocked"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_misbehaving_design_is_named(backend, bad, message):
    with pytest.raises(SimulationError, match=message):
        play(backend, bad, command(Action.READ), latency=2)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (Action.WRITE | Action.X_DATA, "'known' is broken: m_axi_wdata is unknown: 0xxx01"),
        (Action.WRITE | Action.X_READY, "'known' is broken: m_axi_bready is unknown"),
        (Action.X_UB, "unknown value at UB byte 0x4a"),
    ],
)
def test_an_x_is_an_error_whatever_the_environment_says(actions, message, monkeypatch):
    monkeypatch.setenv("COCOTB_RESOLVE_X", "zeros")
    with pytest.raises(SimulationError, match=message):
        play("icarus", command(actions))


@pytest.mark.parametrize(
    ("backend", "memory"),
    [
        ("icarus", {"latency": 5000}),
        ("verilator", {"latency": 1_000_000}),
        ("verilator", {"stall": 0.9999}),
    ],
)
def test_a_slow_memory_is_no_hang(backend, memory):
    outcome = play(backend, command(Action.WRITE), command(Action.READ), **memory)
    assert outcome.cycles > 10_000
    assert outcome.image.ub == bytes([1] * 8)


@pytest.mark.slow
def test_a_design_of_another_config_is_refused():
    with pytest.raises(SimulationError, match="CONFIG_WIDTH register holds 8, not 32"):
        play("verilator", config=Config())


@pytest.mark.slow
@both
@pytest.mark.parametrize(
    ("stuck", "problem"),
    [
        (command(Action.HANG), "hung"),
        (command(Action.READ | Action.FOREVER, beats=200), "livelocked"),
    ],
)
def test_the_waves_of_a_stuck_design_are_kept(backend, stuck, problem, tmp_path):
    waves = tmp_path / "a folder" / "hung $run.VCD"
    waves.parent.mkdir()
    with pytest.raises(SimulationError, match=f"{problem}.*\n  waiting for: "):
        play(backend, stuck, waves=waves)
    text = waves.read_text()
    assert "$scope module veclane" in text
    assert "m_axi_arvalid" in text
    assert int(text.rsplit("\n#", 1)[1].split()[0]) > 20_000


@pytest.mark.slow
@both
def test_waves_are_fst_and_change_nothing(backend, tmp_path):
    traced = play(backend, command(Action.READ), waves=tmp_path / "run.fst", latency=5)
    assert traced.cycles == OVERHEAD + 5
    header_block = bytes([0]) + (329).to_bytes(8, "big")
    assert (tmp_path / "run.fst").read_bytes().startswith(header_block)
    assert {path.name for path in tmp_path.glob("run.*")} >= {"run.gtkw", "run.sucl"}
