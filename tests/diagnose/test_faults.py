"""What a `LaneFault` says, and the line that it prints."""

import json
import shlex
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from veclane import ops
from veclane.cli.app import app
from veclane.kernel import Kernel
from veclane.model import Machine
from veclane.sim import LaneFault, Memory, run
from veclane.sim.diagnose import replay, run_options
from veclane.waves.dump import Dump
from veclane.waves.lane import Lane

from .bugs import TINY, failure


def faulting(row=9, loads=0):
    k = Kernel()
    table = k.gm(np.ones((4, 2), np.float32))
    for _ in range(loads):
        k.load(table)
    index = k.load(k.gm(np.int32([[1, 2], [3, row]])))
    k.gather_out_to_ub(table, index, 100, 0)
    return k


def fault(kernel, **options):
    return failure(kernel, None, LaneFault, **{"backend": "verilator", **options})


def replayed(error):
    """The arguments of the line's ``veclane``."""
    words = shlex.split(str(error).splitlines()[-1].partition("; gtkwave")[0])
    return words[words.index("run") :]


def test_a_fault_names_its_element_index_and_cycle():
    error = fault(faulting())
    ran = error.result.profile[1]
    assert error.command == 1 and ran["start"] < error.cycle < ran["end"]
    assert str(error).splitlines()[1:5] == [
        "    k.gather_out_to_ub(table, index, 100, 0)",
        "  element  [1, 1] of its tile, of shape (2, 2)",
        "  inputs   index is 9 (bits 0x00000009), in kernel.tensors[2][1, 1]",
        f"  cycle    {error.cycle}, when veclane.shared_generator.fault_address first showed "
        "the address",
    ]


@pytest.mark.parametrize(("op", "unit"), [(ops.take, "reader"), (ops.index_copy, "writer")])
def test_an_index_fault_has_its_cycle_signal_profile_and_trace(op, unit, tmp_path):
    k, ids = Kernel(ub_bytes=4096), np.zeros((3, 100), np.int32)
    ids[2, 7] = -5
    op(k, k.gm(np.ones(4, np.float32)), k.gm(ids), *[1.0] * (unit == "writer"))
    error = fault(k, trace=tmp_path / "trace.json")
    title, cycle, ran, *_ = str(error).splitlines()
    entry = error.result.profile[error.command]
    assert title.endswith(
        "index -5, at position [2, 7] of indices, is out of range for an axis of length 4"
    )
    assert f"test_faults.py:{entry['line']} (command {error.command})" in title
    assert entry["unit"] == unit and entry["start"] < error.cycle < entry["end"]
    assert cycle.startswith(
        f"  cycle    {error.cycle}, when veclane.shared_generator.fault_address"
    )
    assert cycle.endswith(", its position in the command's index")
    assert ran == f"  ran      in the {unit}, from cycle {entry['start']} to {entry['end']}"
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert error.command in [
        event["args"]["command"] for event in events if event.get("cat") == unit
    ]


def test_the_signal_of_an_index_fault_has_that_value_in_that_cycle(tmp_path):
    k = Kernel(ub_bytes=4096)
    ops.take(k, k.gm(np.ones(4, np.float32)), k.gm(np.int32([0, 1, 2, 4])))
    error = fault(k, backend="icarus", waves=tmp_path / "run.fst")
    [interval] = Lane(Dump(tmp_path / "run.fst")).reset_intervals()
    at = error.cycle - interval.first_cycle
    before, then = interval.values("shared_generator.fault_address", [at - 1, at])
    assert "first showed 3, " in str(error) and before != then == 3


def test_a_single_index_has_no_position():
    k = Kernel(ub_bytes=4096)
    ops.take(k, k.gm(np.ones(4, np.float32)), 4)
    assert ": index 4 is out of range for an axis of length 4" in str(fault(k, backend="model"))


def test_a_runs_own_waves_open_with_the_named_signal_in_sight(tmp_path, capsys):
    (view := tmp_path / "it's $é.gtkw").write_text("mine")
    error = fault(faulting(), backend="icarus", waves=view.with_suffix(".vcd"))
    assert shlex.split(str(error).splitlines()[-1]) == ["gtkwave", str(view)]
    assert "veclane.shared_generator.fault_address[" in view.read_text().partition("-Reader")[0]
    assert [file.read_text() for file in tmp_path.glob("*.saved*")] == ["mine"]
    assert f"warning: your own {view} is now " in capsys.readouterr().err


def test_a_notebooks_cell_has_the_name_that_its_user_knows(monkeypatch):
    compiler = SimpleNamespace(format_code_name={__file__: ("Cell", "In[3]")}.get)
    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(compile=compiler))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    error = fault(faulting())
    assert " in gather_out_to_ub at In[3]:" in str(error)
    assert ">In[3]:" in error.result._repr_html_()


def test_the_model_names_the_element_and_keeps_nothing(failures):
    error = fault(faulting(), backend="model")
    assert "element  [1, 1] of its tile" in str(error)
    assert (error.command, error.cycle, failures.exists()) == (1, None, False)


def test_without_check_a_fault_is_explained_without_the_model(monkeypatch):
    monkeypatch.delattr(Machine, "step")
    error = fault(faulting(), check=False)
    assert error.cycle and "--no-check" in replayed(error)


def test_the_line_repeats_a_long_run_with_its_memory_and_a_window():
    error = fault(faulting(loads=60), memory=Memory(latency=150, stall=0.25, seed=7))
    *arguments, window, waves = replayed(error)
    assert window == f"--window={error.cycle - 5000}:{error.cycle + 500}"
    assert waves.startswith("--waves=")
    again = CliRunner().invoke(app, arguments)
    assert (again.exit_code, again.stderr) == (1, f"error: {error}\n")


def test_the_line_has_each_field_that_differs_from_the_preset():
    options = run_options("icarus", replace(TINY, lanes=2, outstanding=4), Memory(), [], check=True)
    assert options == ["--backend=icarus", "--preset=tiny", "--set=lanes=2", "--set=outstanding=4"]


def test_only_the_latest_kernels_are_kept(failures, monkeypatch):
    monkeypatch.setattr(replay, "_MOST_KEPT", 2)
    kept = [replayed(fault(faulting(row)))[1] for row in (10, 11, 10, 12)]
    assert kept[0] == kept[2]
    assert sorted(map(str, failures.glob("*/*"))) == sorted(kept[2:])


def test_a_kernel_that_cannot_be_kept_does_not_hide_the_fault(failures):
    failures.write_text("a file, where the folder should be")
    with pytest.raises(LaneFault, match=r"(?s)GM_RANGE.*The kernel could not be kept: "):
        run(faulting(), backend="verilator", config=TINY)
