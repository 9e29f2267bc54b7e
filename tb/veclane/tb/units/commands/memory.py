"""Random commands for the reader and the writer, anywhere in GM's address space."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from veclane.isa.command import Axis, Command, MemoryBody
from veclane.isa.config import Config
from veclane.isa.footprint import element_count
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.program import FaultRecord, Image
from veclane.isa.record import WORD_BITS
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import BLOCK_BYTES, MAX_BOUNDARY, DType
from veclane.model import Machine
from veclane.model.indexed import moved_elements
from veclane.tb.rules.cases import changed, whole_tile
from veclane.tb.stimulus import Rng

from .draw import random_command, tensors_of

#: This many commands in a row share no byte of UB.
BATCH = 8
#: A random command is drawn for a buffer of this size, which keeps its tile small.
_DRAWN_UB_BYTES = 4096


def allocation(command: Command) -> range:
    assert isinstance(command.body, MemoryBody)
    return range(command.body.allocation_start, command.body.allocation_end)


class MemoryCommands:
    """Makes commands whose allocations just fit, and puts their operands in ``ub`` and ``gm``."""

    def __init__(self, config: Config) -> None:
        self._config, self._rng = config, Rng(random.getrandbits(64))
        self.ub = self._rng.noise(config.ub_bytes)
        self.gm = SparseMemory()
        self._made = 0

    def page(self) -> int:
        """The start of any page of GM but the first."""
        return self._rng.randrange(PAGE_BYTES, 1 << self._config.address_bits, PAGE_BYTES)

    def place(self) -> int:
        """An address, for any type, shortly before the end of any page."""
        return self.page() - 8 * self._rng.randrange(32)

    def addresses(self, command: Command) -> list[int | None]:
        """Where in GM each element lies, or None if it is inactive or out of bounds."""
        body = replace(command.body, allocation_start=0, allocation_end=1 << 63)
        assert isinstance(body, MemoryBody)
        head = replace(command.head, check_index=0)
        moves, addresses = moved_elements(self._model().state, head, body, command.axes)
        moved = iter(addresses.tolist())
        return [next(moved) if is_moved else None for is_moved in moves]

    def touched(self, command: Command) -> list[int]:
        """The addresses of the elements that move."""
        return [address for address in self.addresses(command) if address is not None]

    def fault(self, command: Command) -> FaultRecord | None:
        return self._model().step(command)

    def _model(self) -> Machine:
        return Machine(Image(self.ub.tobytes(), SparseMemory()), self._config)

    def draw(self, unit: Unit, place: int | None = None) -> Command:
        """Any op of a unit, with its pointer at ``place``. It has elements, and does not fault."""
        return self._draw(unit, place, element_count)

    def moving(self, unit: Unit) -> Command:
        """Like `draw`, but at least one element moves."""
        return self._draw(unit, None, self.touched)

    def straying(self, unit: Unit) -> Command:
        """A command whose allocation is one byte too short, at either end."""
        return self.cut_short(self.moving(unit))

    def with_bad_index(self, unit: Unit) -> Command:
        """A command with an INDEX_RANGE fault, in which other elements move."""
        return self._draw(unit, None, lambda c: self.fault(c) and self.touched(c), faults=True)

    def cut_short(self, command: Command) -> Command:
        start, end = allocation(command).start, allocation(command).stop
        cut = self._rng.choice([{"allocation_start": start + 1}, {"allocation_end": end - 1}])
        return changed(command, **cut)

    def indexed(self, opcode: Opcode, indices: Sequence[int], place: int) -> Command:
        """A gather or a scatter of bytes, on a flat table at ``place``."""
        fields = {"dtype": DType.UINT8, "aux_dtype": DType.UINT32, "boundary": MAX_BOUNDARY}
        command = whole_tile(opcode, (len(indices),), pointer=place, **fields)
        self._made += 1
        return self._placed(command, {"aux": np.array(indices, np.uint32).view(np.uint8)})

    def copy(self, opcode: Opcode, size: int, place: int) -> Command:
        """A load or a store of the first ``size`` bytes of UB."""
        command = whole_tile(opcode, (size,), dtype=DType.UINT8, dst=0, src0=0, pointer=place)
        return self._fitted(command)

    def _draw(
        self,
        unit: Unit,
        place: int | None,
        is_wanted: Callable[[Command], object],
        *,
        faults: bool = False,
    ) -> Command:
        opcodes = [op for op in Opcode if op.unit is unit and (op.is_indexed or not faults)]
        self._made += 1
        while True:
            command, ub = random_command(
                self._rng, opcodes, self._config, ub_bytes=_DRAWN_UB_BYTES, faults=faults
            )
            offset = self._rng.randrange(0, 8, command.head.dtype.itemsize)
            command = self._varied(changed(command, pointer=(place or self.place()) + offset))
            command = self._placed(command, {s: ub[at] for s, at in tensors_of(command).items()})
            if is_wanted(command):
                return command

    def _varied(self, command: Command) -> Command:
        """With what a driver may send, and a `Kernel` does not."""
        rng, head = self._rng, command.head
        if head.opcode.unit is Unit.WRITER and rng.chance(0.15):
            head = replace(head, src0_kind=Source.IMMEDIATE, src0=rng.getrandbits(WORD_BITS))

        def varied(axis: Axis) -> Axis:
            """Cut short, or with bits that the address width must drop."""
            if rng.chance(0.05):
                return replace(axis, end=min(axis.end, axis.start + rng.randrange(-1, axis.size)))
            bits = self._config.address_bits
            high = rng.choice([0, 0, 0, 1, -1]) * (rng.getrandbits(60) >> bits << bits)
            return replace(
                axis, stride=axis.stride + high, start=axis.start - high, end=axis.end - high
            )

        return replace(command, head=head, axes=tuple(map(varied, command.axes)))

    def _placed(self, command: Command, contents: dict[str, np.ndarray]) -> Command:
        """Move the tile and the index to this command's share of UB, with these ``contents``."""
        half = self._config.ub_bytes // BATCH // 2
        tile = self._made % BATCH * 2 * half + self._rng.choice([0, BLOCK_BYTES])
        addresses = {field: tile + half * (field == "aux") for field in tensors_of(command)}
        for field, data in contents.items():
            self.ub[addresses[field] : addresses[field] + data.size] = data
        return self._fitted(changed(command, **addresses))

    def _fitted(self, command: Command) -> Command:
        touched = self.touched(command)
        for page in {address // PAGE_BYTES for address in touched} - self.gm.pages.keys():
            self.gm.pages[page] = bytearray(self._rng.randbytes(PAGE_BYTES))
        start = min(touched, default=0)
        end = max(touched) + command.head.dtype.itemsize if touched else 0
        return changed(command, allocation_start=start, allocation_end=end)
