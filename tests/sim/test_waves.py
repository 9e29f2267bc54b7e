"""What each simulator dumps, with a mock for the lane."""

import re

import pytest

from veclane.sim import Memory
from veclane.sim.backends.job import executing
from veclane.sim.clock import edge_time
from veclane.sim.design import Design
from veclane.sim.errors import BusViolation, SimulationError
from veclane.sim.simulator import simulate
from veclane.sim.waves import FLUSH_CYCLES
from veclane.toolchain import process
from veclane.waves.decode import decode
from veclane.waves.dump import Dump
from veclane.waves.events import Transaction
from veclane.waves.lane import Lane

from . import mock_lane
from .mock_lane import Action, command, play

both = pytest.mark.parametrize("backend", ["icarus", "verilator"])


IDLE = executing([])


def start(backend, waves, window=None):
    options = {"config": mock_lane.CONFIG, "memory": Memory(), "waves": waves, "window": window}
    return simulate(IDLE, Design(mock_lane.verilog()), backend=backend, **options)


@pytest.mark.parametrize(("backend", "name"), [("icarus", "w.vcd"), ("verilator", "w.fst")])
def test_a_transaction_has_the_cycle_that_the_monitor_names(backend, name, tmp_path):
    stray = command(Action.READ, 0x2000, allocation=range(8))
    with pytest.raises(BusViolation, match="0x2000") as raised:
        play(backend, command(Action.WRITE), stray, waves=tmp_path / name, latency=7)
    [run] = decode(Lane(Dump(tmp_path / name))).runs
    write, read = (event for event in run.events if isinstance(event, Transaction))
    assert re.match(rf"in cycle {read.cycle},", str(raised.value))
    assert (write.latency, read.address, read.commands) == (7, 0x2000, None)


def test_a_window_has_its_first_cycle_and_its_last_on_verilator_too(tmp_path):
    start("verilator", tmp_path / "w.vcd", (12, 20))
    [interval] = Lane(Dump(tmp_path / "w.vcd")).reset_intervals()
    assert interval.first_cycle == 12
    assert interval.times.tolist() == [edge_time(cycle) for cycle in range(12, 21)]


@both
def test_a_window_after_the_end_of_the_run_is_an_error(backend, tmp_path):
    with pytest.raises(ValueError, match="the run ended before cycle 1000"):
        start(backend, tmp_path / "w.fst", (10**30, 10**31))
    assert not list(tmp_path.iterdir())


@both
def test_the_waves_of_a_killed_simulator_are_kept(backend, tmp_path, monkeypatch):
    children, popen = [], process.subprocess.Popen

    def remembered(*arguments, **options):
        children.append(popen(*arguments, **options))
        return children[-1]

    def kill_late(cycle, _):
        if cycle > FLUSH_CYCLES:
            children[-1].kill()

    monkeypatch.setattr(process.subprocess, "Popen", remembered)
    endless = mock_lane.program(command(Action.READ))
    options = {"config": mock_lane.CONFIG, "memory": Memory(latency=1 << 31), "progress": kill_late}
    with pytest.raises(SimulationError, match="ended early, with status -9"):
        test, design = executing([endless]), Design(mock_lane.verilog())
        simulate(test, design, backend=backend, waves=tmp_path / "w.fst", **options)
    listing = decode(Lane(Dump(tmp_path / "w.fst")))
    assert "was cut short" in listing.warnings[0]
    assert listing.runs[0].last_cycle > FLUSH_CYCLES - 10
    assert (tmp_path / "w.gtkw").exists()
