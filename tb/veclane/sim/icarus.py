"""Compiling the design with Icarus, and running cocotb tests on it.

cocotb's own runner is not used: it cannot stop its simulator, it takes tools and options from
the environment, and under pytest it exits the process.
"""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.toolchain import cache, process, tools
from veclane.waves.dump import TALLY

from . import monitor
from .design import Design
from .errors import SimulationError, ToolError
from .protocol import Launch
from .waves import Recording, waves_kept

_OPTIONS = ("-g2012", "-s", TOP, "-s", "veclane_waves")
_DUMPER = Path(__file__).with_name("waves.v")
_COMPILED = "design.vvp"
_RESULTS = "results.xml"

#: A user's settings for their own cocotb benches must not reach ours.
_COCOTB_SETTINGS = ("COCOTB_", "GPI_", "PYGPI_", "IVERILOG_DUMPER")


def launch(design: Design, waves: Recording | None) -> Launch:
    """The bench of `run`."""
    return _cocotb("veclane.sim.bench.server", design, waves)


def run_tests(
    module: str,
    verilog: Path | Design,
    *,
    settings: Mapping[str, str] | None = None,
    waves: Path | None = None,
) -> None:
    """Run the cocotb tests of an importable module. Raises unless some ran and all passed.

    ``settings`` are added to the tests' environment.
    """
    from cocotb_tools.check_results import get_results

    design = verilog if isinstance(verilog, Design) else Design(verilog)
    with cache.scratch() as folder, waves_kept(waves, folder) as recording:
        bench = _cocotb(module, design, recording)
        environment = {**bench.environment, **(settings or {})}
        log = process.call(
            bench.arguments,
            failure=f"{module} failed",
            error=SimulationError,
            cwd=folder,
            env=environment,
        )
        ran, failed = get_results(folder / _RESULTS) if (folder / _RESULTS).exists() else (0, 0)
    monitor.require_silence(log)
    if failed or not ran:
        raise SimulationError(f"{module} ran {ran} tests, and {failed} failed:\n{log}")


def _compile(tool: tools.Tool, design: Design, *, waves: bool) -> Path:
    roots = [f"-s{watcher.module}" for watcher in design.watchers]
    tally = [f"-DTALLY={TALLY}"] if f"-s{TALLY}" in roots else []
    options = (*_OPTIONS, *roots, *tally, *design.macros(waves=waves))
    # The dumper comes first, so that its timescale holds for the design.
    sources = {_DUMPER.name: _DUMPER.read_bytes(), **design.sources()}

    def build(entry: Path) -> None:
        with cache.scratch() as folder:
            for name, text in sources.items():
                (folder / name).write_bytes(text)
            process.call(
                [tool.path, *options, "-o", _COMPILED, *sources],
                failure=f"Icarus could not compile {design.verilog}",
                error=SimulationError,
                cwd=folder,
                env={**tool.environment(), "TMP": str(folder), "TMPDIR": str(folder)},
            )
            shutil.move(folder / _COMPILED, entry)

    key = cache.digest(tool, options, *sources.values())
    return cache.cached("icarus", key, build) / _COMPILED


def _cocotb(module: str, design: Design, waves: Recording | None) -> Launch:
    from cocotb_tools import config as cocotb_config
    from find_libpython import find_libpython

    tool = tools.find("icarus")
    inherited = tool.environment()
    libpython = inherited.get("LIBPYTHON_LOC") or find_libpython()
    if libpython is None:
        raise ToolError(
            "cocotb needs Python's shared library, which was not found: install it (on Debian, "
            "the package libpython3-dev), or set LIBPYTHON_LOC to its path"
        )
    environment = {
        **{key: value for key, value in inherited.items() if not key.startswith(_COCOTB_SETTINGS)},
        **process.python_path(),
        "GPI_USERS": f"{libpython};{cocotb_config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "COCOTB_TOPLEVEL": TOP,
        "COCOTB_TEST_MODULES": module,
        "COCOTB_RESULTS_FILE": _RESULTS,
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "COCOTB_ANSI_OUTPUT": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }
    vvp = [tool.path.with_name("vvp"), "-n", "-m", cocotb_config.lib_entry("vpi", "icarus")]
    dump = [f"-{waves.suffix[1:]}", *waves.plusargs] if waves else ["-none"]
    compiled = _compile(tool, design, waves=bool(waves))
    return Launch([*vvp, compiled, *dump, *design.plusargs], environment, cycles_a_request=2048)
