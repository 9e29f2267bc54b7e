"""The vector core as a kernel sees it during one launch."""

import sys
from dataclasses import dataclass, replace

from veclane.isa.arithmetic import Reduce
from veclane.isa.command import Axis, Command, Head, MemoryBody, VectorBody
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import Origin
from veclane.isa.types import BLOCK_BYTES, MASK_BITS, DType
from veclane.launch import CommandStream, Unsupported, whole_blocks
from veclane.sim.source import full_place

from .global_memory import GlobalMemory
from .operands import Operand, immediate

FULL_MASK = (1 << MASK_BITS) - 1

_UNUSED = Operand(Source.TENSOR, 0)


@dataclass
class Registers:
    """What calls set for later calls. Each block starts afresh."""

    mask: int | None = None
    """None until this block loads the lane's mask register."""
    pad_bits: int | None = None
    reduce: Reduce = Reduce.NONE
    reduce_type: DType | None = None


class Core:
    """Emits commands on behalf of the call at ``origin``."""

    def __init__(self, stream: CommandStream, gm: GlobalMemory, origin: Origin) -> None:
        self.stream, self.gm, self.origin = stream, gm, origin
        self.registers = Registers()
        self.ub_used = 0
        self._warned: set[Origin] = set()
        self._ub_bytes = stream.ub_bytes - BLOCK_BYTES
        self._constant = Operand(Source.TENSOR, self._ub_bytes, DType.UINT32.itemsize)

    def reserve_ub(self, end: int) -> None:
        """The kernel has a buffer that reaches to ``end``."""
        if end > self._ub_bytes:
            raise Unsupported(
                f"the kernel's buffers need {end:,} bytes of UB, but this lane has "
                f"{self._ub_bytes:,} for them: raise ub_bytes with --set"
            )
        self.ub_used = max(self.ub_used, end)

    def warn(self, text: str) -> None:
        """Once for each line."""
        if self.origin not in self._warned:
            self._warned.add(self.origin)
            print(f"warning: {full_place(self.origin)}: {self.origin.op}: {text}", file=sys.stderr)

    def temporary(self, size: int) -> Operand:
        """Bytes above the kernel's buffers, for this call alone."""
        address = whole_blocks(self.ub_used)
        if size > (free := self._ub_bytes - address):
            raise Unsupported(
                f"the lane needs {size:,} spare bytes of UB for this, but the kernel's buffers "
                f"leave {free:,}: raise ub_bytes with --set"
            )
        return Operand(Source.TENSOR, address, size)

    def constant(self, value: int) -> Operand:
        """A tensor of one ``uint32``, until the next is asked for."""
        self.fill(self._constant, DType.UINT32, immediate(value))
        return self._constant

    def emit(self, head: Head, body: VectorBody | MemoryBody, *axes: Axis) -> None:
        if head.needs_arithmetic and not self.stream.device.config.arithmetic:
            raise Unsupported("this needs arithmetic, but the lane has arithmetic=False")
        self.stream.emit(Command(head, body, axes), self.origin)

    def compute(
        self,
        head: Head,
        body: VectorBody,
        dst: Operand,
        src0: Operand,
        src1: Operand = _UNUSED,
        aux: Operand = _UNUSED,
    ) -> None:
        """Emit a vector op, with these operands in its head."""
        head = replace(head, src0_kind=src0.kind, src0=src0.word, dst=dst.word)
        self.emit(replace(head, src1_kind=src1.kind, src1=src1.word, aux=aux.word), body)

    def fill(self, dst: Operand, dtype: DType, start: Operand, step: int = 0) -> None:
        """With a ``step``, ``dtype`` is an integer."""
        head = Head(opcode=Opcode.IOTA, dtype=unsigned(dtype.itemsize))
        body = VectorBody(count=dst.size // dtype.itemsize)
        self.compute(head, body, dst, start, immediate(step))

    def select_bits(
        self, dst: Operand, dtype: DType, bits: Operand, src0: Operand, src1: Operand
    ) -> None:
        body = VectorBody(count=dst.size // dtype.itemsize)
        self.compute(Head(opcode=Opcode.SELECT_BITS, dtype=dtype), body, dst, src0, src1, bits)

    def copy(self, dst: Operand, src: Operand) -> None:
        """A selection between a tensor and itself, for which any bits will do."""
        self.select_bits(dst, DType.UINT8, src, src, src)

    def set_aside(self, dst: Operand, src: Operand) -> Operand:
        """``src``, or a copy if ``dst`` overlaps it. The lane cannot change item size in place."""
        if not dst.overlaps(src):
            return src
        self.copy(copy := self.temporary(src.size), src)
        return copy

    def blend(self, address: int, count: int, dtype: DType, value: Operand) -> None:
        """Write ``count`` elements inside one block. A command can start only where that does."""
        skipped = address % BLOCK_BYTES
        block = Operand(Source.TENSOR, address - skipped, skipped + count * dtype.itemsize)
        if skipped:
            bits = self.constant((1 << count) - 1 << skipped // dtype.itemsize)
            self.select_bits(block, dtype, bits, value, block)
        else:
            self.fill(block, dtype, value)


def unsigned(itemsize: int) -> DType:
    return DType[f"UINT{8 * itemsize}"]
