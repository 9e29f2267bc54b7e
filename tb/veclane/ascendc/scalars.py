"""The scalar processor's own loads and stores, of one element each."""

import numpy as np

from veclane.isa.command import Axis, Head, MemoryBody
from veclane.isa.ops import Opcode, Source

from . import operands
from .arguments import Global, Local, Scalar
from .core import Core, unsigned

_NAME = "the tensor"


def check(core: Core, tensor: Local | Global, index: int, name: str = _NAME) -> None:
    if isinstance(tensor, Local):
        operands.element(name, tensor, index)
    else:
        _locate(core, tensor, index, name)


def load(core: Core, tensor: Local | Global, index: int) -> int:
    """The element's bits. Later commands wait until the lane has them."""
    if isinstance(tensor, Local):
        address = operands.element(_NAME, tensor, index).word
        value = core.stream.load_ub_scalar(address, unsigned(tensor.dtype.itemsize), core.origin)
    else:
        address = _locate(core, tensor, index).pointer
        value = core.stream.load_gm_scalar(address, unsigned(tensor.dtype.itemsize), core.origin)
    return int(value)


def peek(core: Core, tensor: Local | Global, index: int) -> int:
    """As `load`, but from the model and at no cost, for a value that is about to be replaced."""
    state, raw = core.stream.model().state, unsigned(tensor.dtype.itemsize).numpy
    if isinstance(tensor, Local):
        return int(state.ub.tensor(operands.element(_NAME, tensor, index).word, 1, raw)[0])
    return int(state.gm.fetch(np.array([_locate(core, tensor, index).pointer], np.uint64), raw)[0])


def store(core: Core, tensor: Local | Global, index: int, value: Scalar) -> None:
    if isinstance(tensor, Local):
        address = operands.element(_NAME, tensor, index).word
        core.blend(address, 1, tensor.dtype, operands.immediate(value.bits))
        return
    source = {"src0_kind": Source.IMMEDIATE, "src0": value.bits}
    head = Head(opcode=Opcode.STORE, dtype=tensor.dtype, rank=1, **source)
    core.emit(head, _locate(core, tensor, index), Axis(size=1, stride=1, end=1))


def _locate(core: Core, tensor: Global, index: int, name: str = _NAME) -> MemoryBody:
    size = tensor.dtype.itemsize
    element = Global(tensor.dtype, tensor.pointer, tensor.offset + index * size, tensor.size)
    return core.gm.locate(name, element, range(size))
