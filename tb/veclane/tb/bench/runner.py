"""Running scenarios, and any other cocotb tests, under Icarus and the bus monitor."""

import os
import pkgutil
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cocotb.regression import Test, TestGenerator

from veclane.isa.config import Config
from veclane.sim.backends import icarus
from veclane.sim.design import Design, is_generated
from veclane.sim.errors import BuildError, SimulationError
from veclane.sim.user_verilog import UserVerilog

from ..junit import Case
from ..modules import import_own
from . import scenarios
from .settings import Settings

#: The hand-made commands of the bench's own scenarios need this much buffer.
LEAST_UB_BYTES = 8192

FilePath = str | os.PathLike[str]


class Scenario(NamedTuple):
    """A cocotb test, and the module in which it was found."""

    module: str
    test: Test


def find_scenarios(names: Sequence[str] = (), modules: Sequence[str] = ()) -> list[Scenario]:
    """Those with the ``names``, or all: the bench's own, and each cocotb test of ``modules``.

    The name of a parametrized test stands for all its variants.
    """
    own = pkgutil.iter_modules(scenarios.__path__, f"{scenarios.__name__}.")
    found = tests_of([*(module.name for module in own), *modules])

    def is_named(scenario: Scenario, name: str) -> bool:
        return name in (scenario.test.name, scenario.test.name.partition("/")[0])

    for name in names:
        if not any(is_named(scenario, name) for scenario in found):
            raise ValueError(f"unknown scenario {name!r}: --list shows them")
    return [each for each in found if not names or any(is_named(each, n) for n in names)]


def tests_of(modules: Sequence[str]) -> list[Scenario]:
    """Each cocotb test of those modules or files, once."""
    found: dict[str, Scenario] = {}
    for name in modules:
        module = import_own(name)
        tests = [test for value in vars(module).values() for test in _tests_in(value)]
        if not tests:
            raise ValueError(f"{name} has no cocotb tests")
        for test in tests:
            found.setdefault(test.fullname, Scenario(module.__name__, test))
    return list(found.values())


def _tests_in(value: object) -> list[Test]:
    if isinstance(value, TestGenerator):
        return list(value.generate_tests())
    return [value] if isinstance(value, Test) else []


def run_scenarios(
    verilog: FilePath | Sequence[FilePath],
    config: Config | None = None,
    names: Sequence[str] = (),
    *,
    backdoor: bool = True,
    plusargs: Sequence[str] = (),
    full: bool = False,
    waves: Path | None = None,
    modules: Sequence[str] = (),
) -> None:
    """Run the named scenarios, or all, in one simulation. The first failure ends it.

    Raises `SimulationError`, which is a `BusViolation` if the monitor found the failure. Without a
    ``config``, that in the Verilog's header holds. Without the ``backdoor``, only ports are used.
    """
    paths = [verilog] if isinstance(verilog, str | os.PathLike) else verilog
    user = UserVerilog.read(paths)
    config = user.config(config)
    is_unedited = len(paths) == 1 and is_generated(Path(paths[0]))
    design = Design(Path(paths[0])) if is_unedited else Design.of(config, user)
    chosen = [each for each in find_scenarios(names, modules) if names or not each.test.skip]
    settings = Settings(config, backdoor, full)
    run_chosen(chosen, replace(design, plusargs=tuple(plusargs)), settings, waves)


def run_chosen(
    chosen: Sequence[Scenario], design: Design, settings: Settings, waves: Path | None
) -> int:
    """Returns how many of them did not skip themselves."""
    assert settings.config
    require_buffer(chosen, settings.config)
    design = replace(design, plusargs=(*design.plusargs, *settings.plusargs()))
    modules = list(dict.fromkeys(each.module for each in chosen))
    environment = {
        "COCOTB_TEST_FILTER": f"^({'|'.join(re.escape(each.test.fullname) for each in chosen)})$",
        "COCOTB_MAX_FAILURES": "1",
    }
    monitored = design.monitored(settings.config)
    return icarus.run_tests(",".join(modules), monitored, settings=environment, waves=waves)


def run_case(
    scenario: Scenario, design: Design, settings: Settings, waves: Path | None = None
) -> Case:
    """In a simulation of its own, since a broken bus rule ends one."""
    started, text = time.monotonic(), ""
    try:
        status = "passed" if run_chosen([scenario], design, settings, waves) else "skipped"
    except BuildError:
        raise
    except SimulationError as error:
        status, text = "failure", str(error)
    return Case(scenario.module, scenario.test.name, time.monotonic() - started, status, text)


def require_buffer(chosen: Sequence[Scenario], config: Config) -> None:
    has_own = any(each.module.startswith(f"{__package__}.") for each in chosen)
    if has_own and config.ub_bytes < LEAST_UB_BYTES:
        raise ValueError(f"the scenarios need ub_bytes of {LEAST_UB_BYTES}, not {config.ub_bytes}")
