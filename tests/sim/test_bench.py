"""The two benches, against a mock: the memory's timing to the cycle, and every guard."""

import numpy as np
import pytest

from veclane.isa.sparse import SparseMemory
from veclane.sim import Config
from veclane.sim.bench.pauses import CHANNELS, pauses, splitmix64
from veclane.sim.errors import SimulationError

from .puppet import OVERHEAD, PERMIT, Trick, command, play

both = pytest.mark.parametrize("backend", ["icarus", "verilator"])


@both
@pytest.mark.parametrize(("latency", "cycles"), [(0, 1), (1, 1), (37, 37)])
def test_latency_is_exact_and_beats_follow_one_a_cycle(backend, latency, cycles):
    outcome = play(
        backend, command(Trick.READ, beats=5), command(Trick.WRITE, beats=3), latency=latency
    )
    assert outcome.cycles == 2 * OVERHEAD + (cycles + 4) + (2 + cycles)
    assert (outcome.observed["read_beats"], outcome.observed["write_beats"]) == (5, 3)


@both
@pytest.mark.parametrize(("read_delay", "seen"), [(20, 0xEE), (21, 0x01)])
def test_a_write_is_visible_only_after_its_response(backend, read_delay, seen):
    gm = SparseMemory()
    gm.write(0x1000, np.full(8, 0xEE, np.uint8))
    race = command(Trick.READ | Trick.WRITE, read_delay=read_delay)
    assert play(backend, PERMIT, race, gm=gm, latency=20).image.ub == bytes([seen] * 8)


@both
def test_bytes_without_a_strobe_are_neither_written_nor_checked(backend):
    address = (1 << 39) + 0xFF0
    gm = SparseMemory()
    gm.write(address, np.full(16, 9, np.uint8))
    write = command(Trick.WRITE | Trick.LOW_STROBES | Trick.X_DATA, address, beats=2)
    written = play(backend, write, gm=gm).image.gm.read(address, 16)
    assert written.tolist() == [1] * 4 + [9] * 4 + [2] * 4 + [9] * 4
    assert gm.read(address, 16).tolist() == [9] * 16


def test_both_benches_pause_in_the_same_cycles():
    commands = [command(Trick.READ | Trick.WRITE, beats=n, read_delay=n) for n in range(1, 40)]
    icarus, verilator, reseeded = (
        play(backend, PERMIT, *commands, latency=3, stall=0.6, seed=seed)
        for backend, seed in [("icarus", 2**64 - 1), ("verilator", 2**64 - 1), ("verilator", 1)]
    )
    assert icarus.observed == verilator.observed != reseeded.observed
    assert icarus.image.ub == verilator.image.ub


def test_pauses_come_at_the_asked_rate_on_each_channel_alone():
    assert splitmix64(0, np.array([1], np.uint64))[0] == 0xE220A8397B1DCDAF
    masks = np.fromiter(pauses(7, 1 << 30), np.uint8, 20_000)
    paused = np.unpackbits(masks[:, None], axis=1, count=CHANNELS, bitorder="little")
    assert np.allclose(paused.mean(axis=0), 0.25, atol=0.01)
    assert np.allclose(np.corrcoef(paused.T), np.eye(CHANNELS), atol=0.03)


@both
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (command(Trick.HANG | Trick.MUTE), "no answer to an AXI4-Lite read of offset 0x4"),
        (command(Trick.HANG), "hung(.|\n)*STATUS: BUSY\n  commands: 1 of 2 sent"),
        (command(Trick.READ | Trick.DEAF), "hung(.|\n)*to take read data(.|\n)*1 reads, 0 writes"),
        (command(Trick.WRITE | Trick.DEAF), "hung(.|\n)*write response(.|\n)*0 reads, 1 writes"),
        (command(Trick.READ | Trick.FOREVER, beats=200), "livelocked"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_misbehaving_design_is_named(backend, bad, message):
    with pytest.raises(SimulationError, match=message):
        play(backend, bad, command(Trick.READ), latency=2)


@pytest.mark.parametrize(
    ("tricks", "message"),
    [
        (Trick.WRITE | Trick.X_DATA, "'known' is broken: m_axi_wdata is unknown: 0xxx01"),
        (Trick.WRITE | Trick.X_READY, "'known' is broken: m_axi_bready is unknown"),
        (Trick.X_UB, "unknown value at UB byte 0x4a"),
    ],
)
def test_an_x_is_an_error_whatever_the_environment_says(tricks, message, monkeypatch):
    monkeypatch.setenv("COCOTB_RESOLVE_X", "zeros")
    with pytest.raises(SimulationError, match=message):
        play("icarus", command(tricks))


@pytest.mark.parametrize(
    ("backend", "memory"),
    [
        ("icarus", {"latency": 5000}),
        ("verilator", {"latency": 1_000_000}),
        ("verilator", {"stall": 0.9999}),
    ],
)
def test_a_slow_memory_is_no_hang(backend, memory):
    outcome = play(backend, command(Trick.WRITE), command(Trick.READ), **memory)
    assert outcome.cycles > 10_000
    assert outcome.image.ub == bytes([1] * 8)


def test_a_design_of_another_config_is_refused():
    with pytest.raises(SimulationError, match="CONFIG_WIDTH register holds 8, not 32"):
        play("verilator", config=Config())


@both
def test_the_waves_of_a_hung_design_are_kept(backend, tmp_path):
    waves = tmp_path / "a folder" / "hung $run.VCD"
    waves.parent.mkdir()
    with pytest.raises(SimulationError, match="hung"):
        play(backend, command(Trick.HANG), waves=waves)
    text = waves.read_text()
    assert "$scope module veclane" in text
    assert "m_axi_arvalid" in text
    assert int(text.rsplit("\n#", 1)[1].split()[0]) > 20_000


@both
def test_waves_are_fst_and_change_nothing(backend, tmp_path):
    traced = play(backend, command(Trick.READ), waves=tmp_path / "run.fst", latency=5)
    assert traced.cycles == OVERHEAD + 5
    header_block = bytes([0]) + (329).to_bytes(8, "big")
    assert (tmp_path / "run.fst").read_bytes().startswith(header_block)
    assert {path.name for path in tmp_path.glob("run.*")} >= {"run.gtkw", "run.sucl"}
