"""Finding a bench, building its unit, and running the two under Icarus."""

import json
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

from veclane.hdl.generate import convert
from veclane.hdl.symbols import TOP
from veclane.isa.config import Config
from veclane.sim.backends import icarus
from veclane.toolchain import cache

from ..modules import import_own
from . import benches
from .kit.bench import CONFIG_SETTING

NAMES = tuple(module.name for module in iter_modules(benches.__path__))

#: Quick to simulate, yet with two lanes, a cache, words of two sizes, and queues that fill.
SMALL = Config(
    width=8,
    bus_bytes=16,
    lanes=2,
    ub_bytes=8192,
    ub_banks=2,
    outstanding=4,
    cache_lines=4,
    commands_in_flight=2,
)


def load(name: str) -> ModuleType:
    """The bench with one of `NAMES`, or the one in a ``.py`` file."""
    if name in NAMES:
        return import_module(f"{benches.__name__}.{name}")
    if not name.endswith(".py"):
        raise ValueError(f"unknown bench {name!r}: give a .py file, or one of {', '.join(NAMES)}")
    bench = import_own(name)
    if not callable(getattr(bench, "design", None)):
        raise ValueError(f"{name} has no function design(config) that gives its unit")
    return bench


def verilog_file(bench: ModuleType, config: Config = SMALL) -> Path:
    """The bench's unit, in the cache. The key is the text, since ``design`` may import anything."""
    try:
        unit = convert(bench.design(config))
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"the design of {bench.__name__} does not build: {cause}") from error
    text, name = unit.text.encode(), f"{TOP}.v"
    entry = cache.cached("unit", cache.digest(text), lambda new: (new / name).write_bytes(text))
    return entry / name


def run(
    bench: ModuleType,
    config: Config = SMALL,
    *,
    seed: int = 0,
    tests: str = "",
    waves: Path | None = None,
    verilog: Path | None = None,
) -> None:
    """Run the tests whose names match the regular expression ``tests``.

    Raises `SimulationError` unless some ran and all passed. ``verilog`` stands in for the bench's
    own `verilog_file`.
    """
    environment = {
        CONFIG_SETTING: json.dumps(asdict(config)),
        "COCOTB_RANDOM_SEED": str(seed),
        "COCOTB_TEST_FILTER": tests,
        "COCOTB_LOG_LEVEL": "WARNING",
        "GPI_LOG_LEVEL": "ERROR",
        # A failed `assert` of the bench shows its operands.
        "COCOTB_REWRITE_ASSERTION_FILES": f"{bench.__name__.rpartition('.')[2]}.py scenarios.py",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    verilog = verilog or verilog_file(bench, config)
    icarus.run_tests(bench.__name__, verilog, settings=environment, waves=waves)
