"""The `Kernel`: each method checks its arguments and records its commands."""

import os
from dataclasses import replace
from typing import Self

from numpy.typing import ArrayLike, DTypeLike

from veclane.isa.command import CmpMode

from . import arithmetic, broadcast, compare, dma, file, indexed, selection
from .compare import RepeatParams
from .contents import as_array, write_array
from .indexed import Arguments
from .integers import UINT64_MAX, Integer, Integers, flag, integer
from .recording import DIALECTS, MAX_UB_BYTES, Recording, Rules
from .tensor import GmTensor, Scalar, Tensors, UbTensor, element_type


class Kernel:
    """Tensors, and the commands to run on them in order.

    A call that breaks a rule raises `ValueError` or `TypeError` and leaves the kernel as it was.
    ``strict`` enforces the vendor's restrictions even where the lane does not need them.
    ``dialect`` is ``"documented"`` or ``"device"``. ``ub_bytes`` is how much UB may be allocated.
    """

    def __init__(
        self, *, strict: bool = True, dialect: str = "documented", ub_bytes: Integer = 256 * 1024
    ) -> None:
        if not isinstance(dialect, str) or dialect not in DIALECTS:
            choices = " or ".join(map(repr, DIALECTS))
            raise ValueError(f"dialect must be {choices}, not {dialect!r}")
        rules = Rules(flag("strict", strict), DIALECTS[dialect])
        self._recording = Recording(self, rules, integer("ub_bytes", ub_bytes, 1, MAX_UB_BYTES))

    @property
    def tensors(self) -> tuple[GmTensor | UbTensor, ...]:
        """The tensors, in the order made. Views are not listed."""
        return Tensors(self._recording.tensors)

    def gm(self, array: ArrayLike) -> GmTensor:
        """A GM tensor that holds a copy of ``array``. Pages of zeros cost no memory."""
        with self._recording.call("gm") as recording:
            array = as_array(array)
            tensor = recording.new_gm(array.shape, element_type(array.dtype))
            write_array(recording.gm, tensor.address, array)
            return tensor

    def ub(self, array: ArrayLike) -> UbTensor:
        """A UB tensor that holds ``array`` when the first command starts."""
        with self._recording.call("ub") as recording:
            array = as_array(array)
            tensor = recording.new_ub(array.shape, element_type(array.dtype))
            write_array(recording.ub, tensor.address, array)
            return tensor

    def load(self, src: GmTensor, *, dst: UbTensor | None = None) -> UbTensor:
        """Copy a GM tensor, or a view of one, into UB."""
        with self._recording.call("load") as recording:
            return dma.load(recording, src, dst)

    def store(self, dst: GmTensor, src: UbTensor) -> None:
        """Copy a UB tensor into a GM tensor, or a view of one."""
        with self._recording.call("store") as recording:
            dma.store(recording, dst, src)

    def compares(
        self,
        src0: UbTensor | Scalar,
        src1: UbTensor | Scalar,
        mode: str | CmpMode,
        *,
        count: Integer | None = None,
        mask: Integer | Integers | None = None,
        repeat_time: Integer | None = None,
        repeat_params: RepeatParams | None = None,
        dst: UbTensor | None = None,
    ) -> UbTensor:
        """Pack ``src0[n] MODE src1[n]`` into bit ``n`` of a ``uint8`` tensor, low bit first.

        It takes the first ``count`` elements, or else ``repeat_time`` repeats of 256 bytes,
        in each of which ``mask`` picks the elements.
        """
        with self._recording.call("compares") as recording:
            return compare.compares(
                recording, src0, src1, mode, count, mask, repeat_time, repeat_params, dst
            )

    def set_vector_mask(self, high: Integer, low: Integer) -> None:
        """Load the mask register, which ``compares`` uses with ``mask=None``, from two words."""
        with self._recording.call("set_vector_mask") as recording:
            compare.set_vector_mask(recording, high, low)

    def reset_mask(self) -> None:
        """Set every bit of the mask register."""
        with self._recording.call("reset_mask") as recording:
            compare.set_vector_mask(recording, UINT64_MAX, UINT64_MAX)

    def select(
        self,
        src0: UbTensor | Scalar,
        src1: UbTensor | Scalar,
        mask: UbTensor,
        *,
        dst: UbTensor | None = None,
    ) -> UbTensor:
        """``src0`` where ``mask`` is 0, and ``src1`` elsewhere. Mask rows may be longer."""
        with self._recording.call("select") as recording:
            return selection.select(recording, src0, src1, mask, dst)

    def select_bits(
        self,
        src0: UbTensor | Scalar,
        src1: UbTensor | Scalar,
        bits: UbTensor,
        *,
        dst: UbTensor | None = None,
    ) -> UbTensor:
        """``src0`` where the packed bit is 1, and ``src1`` where it is 0."""
        with self._recording.call("select_bits") as recording:
            return selection.select_bits(recording, src0, src1, bits, dst)

    def compress(
        self,
        src: UbTensor,
        bits: UbTensor,
        *,
        fill: Scalar = 0,
        dst: UbTensor | None = None,
        count_dst: UbTensor | None = None,
    ) -> tuple[UbTensor, UbTensor]:
        """The elements whose packed bit is 1, followed by ``fill``; and how many they are."""
        with self._recording.call("compress") as recording:
            return selection.compress(recording, src, bits, fill, dst, count_dst)

    def elementwise(
        self,
        op: str,
        src0: UbTensor | Scalar,
        src1: UbTensor | Scalar,
        *,
        dst: UbTensor | None = None,
    ) -> UbTensor:
        """``src0 OP src1``, where ``op`` is add, sub, mul, min, max, and, or or xor."""
        with self._recording.call("elementwise") as recording:
            return arithmetic.elementwise(recording, op, src0, src1, dst)

    def cast(self, src: UbTensor, dtype: DTypeLike, *, dst: UbTensor | None = None) -> UbTensor:
        """Convert ``src``. A float rounds to nearest even, or to an integer truncates."""
        with self._recording.call("cast") as recording:
            return arithmetic.cast(recording, src, dtype, dst)

    def iota(
        self,
        count: Integer,
        dtype: DTypeLike,
        *,
        start: Scalar = 0,
        step: Scalar = 1,
        dst: UbTensor | None = None,
    ) -> UbTensor:
        """``start + i * step`` for each ``i`` below ``count``, in an integer type."""
        with self._recording.call("iota") as recording:
            return arithmetic.iota(recording, count, dtype, start, step, dst)

    def broadcast(
        self, src: UbTensor | Scalar, shape: Integer | Integers, *, dst: UbTensor | None = None
    ) -> UbTensor:
        """Repeat ``src`` to fill ``shape``, as NumPy does. A scalar needs ``dst`` for its type."""
        with self._recording.call("broadcast") as recording:
            return broadcast.broadcast(recording, src, shape, dst)

    def gather_out_to_ub(
        self,
        src: GmTensor,
        index: UbTensor,
        index_boundary: Integer,
        dim: Integer,
        src_stride: Integers | None = None,
        end_offset: Integers | None = None,
        start_offset: Integers | None = None,
        other: Scalar | None = None,
        *,
        dst: UbTensor | None = None,
    ) -> UbTensor:
        """Read an element of ``src`` for each index, which gives its coordinate on ``dim``.

        An element that is inactive or out of bounds is ``other``, or 0.
        """
        arguments = Arguments(src, index, index_boundary, dim, src_stride, end_offset, start_offset)
        with self._recording.call("gather_out_to_ub") as recording:
            return indexed.gather(recording, arguments, other, dst)

    def scatter_ub_to_out(
        self,
        ptr: GmTensor,
        value: UbTensor | Scalar,
        index: UbTensor,
        index_boundary: Integer,
        dim: Integer,
        dst_stride: Integers | None = None,
        end_offset: Integers | None = None,
        start_offset: Integers | None = None,
        *,
        reduce: str | None = None,
    ) -> None:
        """Write an element of ``ptr`` for each index, which gives its coordinate on ``dim``.

        An element that is inactive or out of bounds is not written. The last write wins,
        unless ``reduce`` is add, min or max, which combines each value with what ``ptr`` holds.
        """
        arguments = Arguments(ptr, index, index_boundary, dim, dst_stride, end_offset, start_offset)
        with self._recording.call("scatter_ub_to_out", self._rules(reduce)) as recording:
            indexed.scatter(recording, replace(arguments, reduce=reduce), value)

    def index_put(
        self,
        ptr: GmTensor,
        index: UbTensor,
        value: UbTensor,
        dim: Integer,
        index_boundary: Integer,
        end_offset: Integers | None = None,
        start_offset: Integers | None = None,
        dst_stride: Integers | None = None,
        *,
        reduce: str | None = None,
    ) -> None:
        """Write slice ``i`` of ``value``, along ``dim``, to slice ``index[i]`` of ``ptr``."""
        arguments = Arguments(ptr, index, index_boundary, dim, dst_stride, end_offset, start_offset)
        with self._recording.call("index_put", self._rules(reduce)) as recording:
            indexed.index_put(recording, replace(arguments, reduce=reduce), value)

    def index_select(
        self,
        src: GmTensor,
        index: UbTensor,
        dim: Integer,
        index_boundary: Integer,
        end_offset: Integers | None = None,
        start_offset: Integers | None = None,
        src_stride: Integers | None = None,
        other: Scalar | None = None,
        *,
        dst: UbTensor | None = None,
    ) -> UbTensor:
        """Read slice ``index[i]`` of ``src``, along ``dim``, into slice ``i`` of the result."""
        arguments = Arguments(src, index, index_boundary, dim, src_stride, end_offset, start_offset)
        with self._recording.call("index_select") as recording:
            return indexed.index_select(recording, arguments, other, dst)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the kernel to one self-contained file, completely or not at all."""
        file.write(self._recording, path)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """The kernel that `save` wrote. No code is run, and a bad file raises `ValueError`."""
        kernel = cls()
        kernel._recording = file.read(kernel, path)
        return kernel

    def _rules(self, reduce: str | None) -> Rules:
        """A scatter that reduces is no op of the vendor's, so ``strict`` does not restrict it."""
        rules = self._recording.rules
        return rules if reduce is None else replace(rules, strict=False)


def recording_of(kernel: Kernel) -> Recording:
    """The state of a kernel, for the rest of veclane."""
    if not isinstance(kernel, Kernel):
        raise TypeError(f"the first argument must be a Kernel, not {kernel!r}")
    return kernel._recording
