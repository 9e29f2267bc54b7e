import json

import numpy as np
import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.kernel import Kernel, lower
from veclane.sim import Config, Memory
from veclane.sim.backends.job import executing
from veclane.sim.design import Design, verilog_file
from veclane.sim.simulator import simulate


@pytest.fixture(scope="session")
def program():
    """Commands of all three units, with reads and writes of different bytes of one tensor."""
    k = Kernel()
    table, out = k.gm(np.arange(400, dtype=np.float32)), k.gm(np.zeros(64, np.float32))
    tile = k.load(table[:64])
    k.gather_out_to_ub(table, k.ub(np.array([5, 300, 77, 500])), 400, 0, other=-1.0)
    k.store(out, k.select_bits(tile, 0.0, k.compares(tile, 50.0, "LT")))
    k.scatter_ub_to_out(table, k.ub(np.ones(2, np.float32)), k.ub(np.array([3, 390])), 400, 0)
    return lower(k)


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """Returns the path of the programs' waves, and the outcome of each."""

    def call(name, *programs, preset="tiny", backend="icarus", window=None, pushed=False, **memory):
        path, config = tmp_path_factory.mktemp("waves") / name, Config.preset(preset)
        memory = Memory(**{"latency": 20, **memory})
        options = {"config": config, "memory": memory, "waves": path, "window": window}
        design = Design(verilog_file(config))
        return path, *simulate(
            executing(programs, pushed=pushed), design, backend=backend, **options
        )[0]

    return call


@pytest.fixture(scope="session")
def recorded(record, program):
    return record("run.fst", program)


@pytest.fixture(scope="session")
def repetitive(record):
    """Thirty commands, of which the first four read one tensor."""
    k = Kernel()
    table, index = k.gm(np.arange(16, dtype=np.float32)), k.ub(np.array([1, 9]))
    for _ in range(2):
        k.load(table)
    for _ in range(2):
        k.gather_out_to_ub(table, index, 16, 0)
    for _ in range(26):
        k.reset_mask()
    return record("a $long; 'run'.fst", lower(k))


@pytest.fixture(scope="session")
def waves():
    def call(*arguments, status=0):
        result = CliRunner().invoke(app, ["waves", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return call


@pytest.fixture(scope="session")
def decoded(waves):
    return lambda *arguments: json.loads(waves(*arguments, "--json").stdout)
