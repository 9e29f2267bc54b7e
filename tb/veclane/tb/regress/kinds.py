"""The kinds by which random commands are counted. One command is of several kinds."""

from collections import Counter

from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config
from veclane.isa.ops import Opcode
from veclane.isa.program import Program

from .random_test import RandomTest

ALL, DRAM, FETCHED = "all", "with DRAM timing", "fetched"
_CHECK_INDEX = "check_index"


def kinds_of(test: RandomTest, program: Program) -> Counter[str]:
    """How many commands of the test's ``program`` are of each kind."""
    shared = [ALL, *[DRAM] * bool(test.memory.dram), *[FETCHED] * test.host.fetched]
    kinds = Counter(dict.fromkeys(shared, len(program.commands)))
    for head in (command.head for command in program.commands):
        kinds[head.opcode.name] += 1
        kinds.update([_CHECK_INDEX] * head.check_index)
        kinds.update(map(_reduction, filter(None, [head.reduction])))
    return kinds


def _reduction(reduce: Reduce) -> str:
    return f"reduce={reduce.name.lower()}"


def possible_kinds(config: Config) -> list[str]:
    ops = [opcode.name for opcode in Opcode if config.arithmetic >= opcode.op.arithmetic]
    reductions = map(_reduction, filter(None, Reduce)) if config.arithmetic else ()
    return [DRAM, FETCHED, *ops, _CHECK_INDEX, *reductions]
