"""Naming elements as the user knows them, and listing the inputs of an element of a result.

The table of ops gives the operands. An op is taken to be elementwise unless it has an entry in
`_SPECIAL_INPUTS`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from veclane.isa.command import VectorBody
from veclane.isa.footprint import Access, element_count, has_repeats, shape_of
from veclane.isa.ops import Opcode, Role, Slot, Source, Unit
from veclane.isa.program import Program
from veclane.isa.types import BLOCK_BYTES

from ..check import coordinates, show_value, tensor_at
from .reference import ModelStep

#: A reduction may have thousands of values for one element.
_SHOWN_VALUES = 8


class Element(NamedTuple):
    name: str
    address: int
    dtype: np.dtype


def element_at(program: Program, step: ModelStep, address: int) -> Element:
    """The element with that byte, in the memory that the command writes."""
    memory = "gm" if step.writes_gm else "ub"
    if not (found := tensor_at(program, memory, address)):
        name = f"{memory.upper()} byte {address:#x}, which is in no tensor"
        return Element(name, address, np.dtype(np.uint8))
    number, tensor = found
    dtype = (_result_at(step, address) or step.command.head).dtype.numpy
    # Through a view, a command's element may be several of the tensor's.
    is_wider = dtype.itemsize > tensor.dtype.itemsize and address in step.written
    dtype, prefix = (dtype, f"the {dtype} at ") if is_wider else (tensor.dtype, "")
    address -= address % dtype.itemsize
    place = coordinates((address - tensor.address) // tensor.dtype.itemsize, tensor.shape)
    return Element(f"{prefix}{place} of kernel.tensors[{number}], {tensor}", address, dtype)


def describe_inputs(program: Program, step: ModelStep, address: int, wrong_bits: int) -> list[str]:
    """What the model computes a byte of a command's results from, one line for each input."""
    size, result = step.command.head.dtype.itemsize, _result_at(step, address)
    if result is None:
        writers = np.flatnonzero(step.gm_addresses == address - address % size).tolist()
        if step.command.head.reduction:
            return _reduced(program, step, writers)
        # Of several elements that are written to one address of GM, the last counts.
        position = int(step.positions[writers[-1]])
    elif result.operand.role is Role.COUNT:
        return []
    elif result.operand.role is Role.BITS:
        position = 8 * (address - result.word) + (wrong_bits & -wrong_bits).bit_length() - 1
        if position >= element_count(step.command):
            return [f"bit {position % 8} is past the last element, and is 0"]
    else:
        position = (address - result.word) // result.dtype.itemsize
    default = _gathered if step.unit is Unit.READER else _elementwise
    return _SPECIAL_INPUTS.get(step.command.head.opcode, default)(program, step, position)


def describe_index(program: Program, step: ModelStep, position: int) -> list[str]:
    """The index of an element of the flattened tile, if the op has one."""
    is_indexed = step.command.head.opcode.is_indexed
    return [_operand(program, step, Slot.AUX, position)] if is_indexed else []


def _elementwise(program: Program, step: ModelStep, position: int) -> list[str]:
    return [_operand(program, step, access.slot, position) for access in step.sources]


def _gathered(program: Program, step: ModelStep, position: int) -> list[str]:
    index = describe_index(program, step, position)
    if addresses := step.gm_addresses[step.positions == position].tolist():
        return [*index, f"it comes from {_name(program, 'gm', addresses[0])}"]
    other = _operand(program, step, Slot.SRC1, position)
    return [*index, f"it is inactive or out of bounds, and {other}"]


def _reduced(program: Program, step: ModelStep, writers: list[int]) -> list[str]:
    """``writers`` are the places in ``step.positions`` of the values for one element of GM."""
    head, shown = step.command.head, step.positions[writers[:_SHOWN_VALUES]].tolist()
    old = step.old_values.reshape(-1, head.dtype.itemsize)[writers[0]].tobytes()
    place = _name(program, "gm", int(step.gm_addresses[writers[0]]))
    lines = [
        f"{place} held {show_value(old, head.dtype.numpy)}",
        f"reduce={head.reduce.name.lower()!r} combines that with {len(writers)} of the values",
        *(line for position in shown for line in _elementwise(program, step, position)),
    ]
    rest = len(writers) - len(shown)
    return [*lines, f"and {rest} more"] if rest else lines


def _operated(program: Program, step: ModelStep, position: int) -> list[str]:
    operation = step.command.head.operation.name.lower()
    return [f"it is {operation}(src0, src1)", *_elementwise(program, step, position)]


def _counted(program: Program, step: ModelStep, position: int) -> list[str]:
    return [f"it is start + {position} * step", *_elementwise(program, step, position)]


def _compared(program: Program, step: ModelStep, position: int) -> list[str]:
    command, bit = step.command, f"bit {position % 8}"
    if has_repeats(command) and not step.mask >> position % shape_of(command)[1] & 1:
        return [f"{bit} is masked off by the mask register, and is 0"]
    return [f"{bit} is src0 {command.head.mode.name} src1", *_elementwise(program, step, position)]


def _compressed(program: Program, step: ModelStep, position: int) -> list[str]:
    kept = np.flatnonzero(step.ub.bits(step.command.head.aux, element_count(step.command)))
    if position < kept.size:
        return [_operand(program, step, Slot.SRC0, int(kept[position]))]
    return [f"only {kept.size} elements are kept", _operand(program, step, Slot.SRC1, position)]


_SPECIAL_INPUTS: dict[Opcode, Callable[[Program, ModelStep, int], list[str]]] = {
    Opcode.COMPARES: _compared,
    Opcode.COMPRESS: _compressed,
    Opcode.ELEMENTWISE: _operated,
    Opcode.IOTA: _counted,
}


def _operand(program: Program, step: ModelStep, slot: Slot, position: int) -> str:
    """The value that an operand has for one element of the op, and where that value lies."""
    access = step.operands[slot]
    name, dtype = access.operand.name, access.dtype.numpy
    if access.source is Source.IMMEDIATE:
        bits = access.word.to_bytes(8, "little")[: dtype.itemsize]
        return f"{name} is {show_value(bits, dtype)}"
    offset = _offset(step, access, position) if access.source is Source.TENSOR else 0
    address = access.word + offset * dtype.itemsize
    data, place = step.ub.tensor(address, 1, dtype).tobytes(), _name(program, "ub", address)
    if access.operand.role is Role.BITS:
        return f"{name} has {data[0] >> position % 8 & 1}, in bit {position % 8} of {place}"
    return f"{name} is {show_value(data, dtype)}, in {place}"


def _offset(step: ModelStep, tensor: Access, position: int) -> int:
    """Which element of a tensor operand belongs to an element of the op."""
    head, body = step.command.head, step.command.body
    place = coordinates(position, shape_of(step.command))
    match tensor.operand.role:
        case Role.BITS:
            return position // 8
        case Role.MASK:
            return place[0] * tensor.shape[1] + place[1]
        case Role.SLICE_INDEX:
            return place[head.dim]
        case Role.DATA if isinstance(body, VectorBody) and has_repeats(step.command):
            per_block = BLOCK_BYTES // tensor.dtype.itemsize
            block, within = divmod(place[1], per_block)
            return (place[0] * body.repeat_stride + block * body.block_stride) * per_block + within
        case _:
            return position


def _result_at(step: ModelStep, address: int) -> Access | None:
    return next((access for access in step.results if address in access.place), None)


def _name(program: Program, memory: str, address: int) -> str:
    if not (found := tensor_at(program, memory, address)):
        return f"{memory.upper()} byte {address:#x}"
    number, tensor = found
    position = (address - tensor.address) // tensor.dtype.itemsize
    return f"kernel.tensors[{number}]{coordinates(position, tensor.shape)}"
