"""A user's own cocotb tests, as part of a regression."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from veclane.isa.config import Config
from veclane.sim.design import Design
from veclane.sim.user_verilog import UserVerilog

from ..bench.runner import Scenario, run_case, tests_of
from ..bench.settings import Settings
from ..junit import Case


def find_own_tests(files: Sequence[Path]) -> list[Scenario]:
    """Raises `ValueError` for a file that cannot be imported, or has no test."""
    return tests_of([str(file.absolute()) for file in files])


def run_own_tests(
    tests: Sequence[Scenario], config: Config, verilog: UserVerilog | None
) -> Iterator[Case]:
    """In this process and under Icarus."""
    for test in tests:
        if test.test.skip:
            yield Case(test.module, test.test.name, status="skipped")
        else:
            yield run_case(test, Design.of(config, verilog), Settings(config))
