"""`run` on the lane itself, under both simulators."""

import inspect
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from veclane.kernel import Kernel
from veclane.sim import Config, LaneFault, Memory, design, run
from veclane.sim.runner import BACKENDS

TINY = Config.preset("tiny")


def busy_kernel():
    """Gathers, zeroes the negative values, scatters them, and stores the gathered ones."""
    rng = np.random.default_rng(0)
    values = rng.standard_normal(3000).astype(np.float32)
    indices = rng.integers(0, values.size, 128, dtype=np.int32)
    k = Kernel(strict=False)
    table, index = k.gm(values), k.ub(indices)
    picked = k.gather_out_to_ub(table, index, values.size, 0)
    kept = k.select_bits(picked, 0.0, k.compares(picked, 0.0, "GE"))
    k.scatter_ub_to_out(table, kept, index, values.size, 0)
    k.store(k.gm(np.zeros(128, np.float32)), k.load(table[:128]))
    values[indices] = np.maximum(values[indices], 0)
    return k, table, values


@pytest.mark.parametrize(
    ("config", "memory"), [(TINY, Memory()), (Config(), Memory(latency=3, stall=0.4, seed=5))]
)
def test_the_simulators_agree_quietly_from_any_thread(config, memory, capfd):
    k, table, expected = busy_kernel()
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(run, k, backend=b, config=config, memory=memory) for b in BACKENDS]
        icarus, verilator, model = (each.result() for each in runs)
    for result in (icarus, verilator, model):
        np.testing.assert_array_equal(result[table], expected)
    assert icarus.counters == verilator.counters
    assert icarus.cycles == icarus.counters["cycles"] > 0
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_fault_names_its_cause_line_and_address(backend):
    k = Kernel()
    table = k.gm(np.arange(8, dtype=np.float32))
    before = k.load(table)
    k.gather_out_to_ub(table, k.ub(np.array([1, 9], np.int32)), index_boundary=10, dim=0)
    line = inspect.currentframe().f_lineno - 1
    for _ in range(20):
        k.load(table)
    with pytest.raises(LaneFault) as caught:
        run(k, backend=backend, config=TINY)
    fault = pickle.loads(pickle.dumps(caught.value))
    assert str(fault).startswith(f"GM_RANGE in gather_out_to_ub at {__file__}:{line} ")
    assert f"address {table.address + 36:#x} " in str(fault)
    assert fault.result[before].tolist() == list(range(8))


@pytest.mark.parametrize("backend", ["icarus", "verilator"])
def test_a_kernel_without_commands_takes_no_cycles(backend):
    k = Kernel()
    tile = k.ub(np.arange(2048))
    result = run(k, backend=backend, config=TINY)
    assert (result.cycles, result[tile].tolist()) == (0, list(range(2048)))


@pytest.mark.parametrize("op", ["select", "compress", "gather", "scatter", "cut off"])
def test_long_work_that_shows_on_no_port_is_no_hang(op):
    k = Kernel(strict=False)
    table = k.gm(np.zeros((8, 1), np.int8))
    nowhere = k.ub(np.full((7000, 1), -1, np.int8))
    {
        "select": lambda: k.select(nowhere, 1, nowhere),
        "compress": lambda: k.compress(nowhere, k.ub(np.zeros(875, np.uint8))),
        "gather": lambda: k.gather_out_to_ub(table, nowhere, 8, 0),
        "scatter": lambda: k.scatter_ub_to_out(table, 1, nowhere, 8, 0),
        "cut off": lambda: k.scatter_ub_to_out(table, 1, nowhere, 8, 0, end_offset=(0, 0)),
    }[op]()
    counters = run(k, backend="verilator", config=TINY).counters
    assert (counters["commands"], counters["read_beats"], counters["write_beats"]) == (1, 0, 0)


def test_the_bench_inside_icarus_does_not_import_ml_dtypes():
    script = "import sys, veclane.tb.regress.seed_test; print('ml_dtypes' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_cached_run_does_not_import_amaranth():
    design.verilog_file(TINY)
    script = (
        "import sys; from veclane.kernel import Kernel; from veclane.sim import *;"
        "run(Kernel(), config=Config.preset('tiny'));"
        "print([name for name in sys.modules if name.startswith('amaranth')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"backend": "vcs"}, ValueError, "unknown backend 'vcs': choose from icarus, verilator"),
        ({"config": "tiny"}, TypeError, r"pass Config.preset\('tiny'\)"),
        ({"memory": 64}, TypeError, "memory must be a Memory, not int"),
        ({"waves": True}, TypeError, "waves must be the path of a file"),
        ({"waves": "no/such/folder.fst"}, FileNotFoundError, "no/such/folder.fst"),
        ({"waves": "."}, IsADirectoryError, "Is a directory"),
        ({"waves": "w.fst", "backend": "model"}, ValueError, "model back end has no waves"),
        ({"config": TINY}, ValueError, "needs 32768 bytes of UB"),
        ({"kernel": "k.vlk"}, TypeError, "kernel must be a Kernel, not str"),
    ],
)
def test_a_bad_argument_is_named(options, error, message):
    k = Kernel()
    k.ub(np.zeros(32768, np.uint8))
    with pytest.raises(error, match=message):
        run(**{"kernel": k, **options})
