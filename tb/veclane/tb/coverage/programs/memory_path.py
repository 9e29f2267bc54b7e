"""Programs in which one memory command leaves something to the next."""

from collections.abc import Iterator
from dataclasses import replace

from veclane.isa.config import Config
from veclane.isa.ops import Opcode
from veclane.isa.program import Program
from veclane.isa.sparse import PAGE_BYTES

from ...rules.cases import TABLE, example, program_of, whole_tile

_GATHER, _KEEPING = example(Opcode.GATHER), example(Opcode.GATHER, keep_lines=1)
_MALFORMED = example(Opcode.STORE, rank=0)


def memory_path_programs(config: Config) -> Iterator[tuple[str, Program]]:
    """Each program, after its purpose. They run in this order, with no reset between."""
    for between in [], [example(Opcode.STORE)], [example(Opcode.SCATTER)], [example(Opcode.LOAD)]:
        yield "kept lines", program_of(config, _GATHER, *between, _KEEPING)
    wider = example(Opcode.GATHER, keep_lines=1, allocation_end=TABLE.stop + 2 * PAGE_BYTES)
    yield "kept lines of other pages", program_of(config, _GATHER, wider)

    yield "a fault that drops the lines", program_of(config, _GATHER, _MALFORMED)
    after = program_of(config, _KEEPING)
    gm = after.image.gm.copy()
    gm.write(TABLE.start, ~gm.read(TABLE.start, len(TABLE)))
    yield "kept lines after a fault", replace(after, image=replace(after.image, gm=gm))

    slow = whole_tile(Opcode.LOAD, (64, 1), dst=PAGE_BYTES)
    yield "a load that overtakes another", program_of(config, slow, example(Opcode.LOAD))
