"""The digests that say whether a ledger still holds, and that make a draw fresh."""

from veclane.sim.design import hierarchy
from veclane.toolchain import cache, tools
from veclane.toolchain.sources import source_digest

from ..regress.timing import SMALL

_BENCHES = ("bench", "coverage", "fpu", "regress", "rules", "stimulus")
# The reasons for survivors are written after the draw, so they are left out.
_TESTS = ("isa", "kernel", "model", "sim", *(f"tb.{name}" for name in _BENCHES), "tb.mutation/*.py")


def design_digest() -> str:
    """Another version of Yosys may draw other mutants from the same seed."""
    text, drawing = hierarchy(SMALL).text, source_digest("tb.mutation/mutants.py")
    return cache.digest(text, tools.find("yosys").version, drawing)


def tests_digest() -> str:
    return source_digest(*_TESTS)


def fresh_seed() -> int:
    """It changes with the design and the tests, so no test can be written for its draw."""
    return int(cache.digest(source_digest("hdl"), tests_digest())[:7], 16) + 1
