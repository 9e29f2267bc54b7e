"""Naming elements as the user knows them, and saying what a result's element is made from."""

from typing import NamedTuple

import numpy as np

from veclane.isa.command import Form, MemoryBody, VectorBody
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.program import Program
from veclane.isa.types import REPEAT_BYTES

from ..check import coordinates, show_value, tensor_at
from .effects import Effect

_BYTE = np.dtype(np.uint8)


class Element(NamedTuple):
    name: str
    address: int
    dtype: np.dtype


def element_at(program: Program, effect: Effect, address: int) -> Element:
    """The one with that byte, in the memory that a command writes."""
    in_gm = effect.unit is Unit.WRITER
    result = next((tile for tile in effect.results if address in tile.place), None)
    if found := tensor_at(program, "gm" if in_gm else "ub", address):
        number, whole = found
        owner = f"kernel.tensors[{number}], {whole}"
    elif whole := result:
        owner = f"its result, {whole.dtype}{list(whole.shape)} at UB byte {whole.address:#x}"
    else:
        name = f"{'GM' if in_gm else 'UB'} byte {address:#x}, which is in no tensor"
        return Element(name, address, _BYTE)

    # Through a view, a command's element may be several of the tensor's.
    own = result.dtype if result else effect.command.head.dtype.numpy
    is_wider = own.itemsize > whole.dtype.itemsize and address in effect.written
    dtype = own if is_wider else whole.dtype
    start = address - address % dtype.itemsize
    place = coordinates((start - whole.address) // whole.dtype.itemsize, whole.shape)
    return Element(f"the {dtype} at " * is_wider + f"{place} of {owner}", start, dtype)


def inputs(program: Program, effect: Effect, address: int, wrong_bits: int) -> list[str]:
    """What the model makes a byte of a command's result from."""
    head, body = effect.command.head, effect.command.body
    size = head.dtype.itemsize
    if effect.unit is Unit.WRITER:
        position = int(effect.positions[effect.gm_addresses == address - address % size][-1])
        return [
            _source(program, effect, "src0", position, "value"),
            *index(program, effect, position),
        ]
    if address not in effect.results[0].place:
        return []
    offset = address - head.dst
    if isinstance(body, MemoryBody):
        return _gathered(program, effect, offset // size)
    if head.opcode is Opcode.COMPARES:
        bit = (wrong_bits & -wrong_bits).bit_length() - 1
        return _compared(program, effect, body, 8 * offset + bit)
    return _selected(program, effect, body, offset // size)


def index(program: Program, effect: Effect, position: int) -> list[str]:
    """The index of an element of the flattened tile, if its op has one."""
    head, shape = effect.command.head, [axis.size for axis in effect.command.axes]
    if head.opcode in (Opcode.LOAD, Opcode.STORE):
        return []
    if head.opcode in (Opcode.INDEX_SELECT, Opcode.INDEX_PUT):
        position = int(np.unravel_index(position, shape)[head.dim])
    return [_operand(program, effect, "index", head.aux, position, head.aux_dtype.numpy)]


def _gathered(program: Program, effect: Effect, position: int) -> list[str]:
    if addresses := effect.gm_addresses[effect.positions == position].tolist():
        origin = f"it comes from {_name(program, 'gm', addresses[0])}"
    else:
        origin = "it is out of bounds or inactive, and takes other"
    return [*index(program, effect, position), origin]


def _compared(program: Program, effect: Effect, body: VectorBody, position: int) -> list[str]:
    head = effect.command.head
    bit = f"bit {position % 8}"
    if head.form is not Form.COUNT:
        repeat, element = divmod(position, REPEAT_BYTES // head.dtype.itemsize)
        mask = ", under the mask that an earlier command set" * (head.form is Form.MASK_REGISTER)
        return [f"{bit} is {head.mode.name} of element {element} of repeat {repeat}{mask}"]
    if position >= body.count:
        return [f"{bit} is past the last element, and is 0"]
    return [f"{bit} is src0 {head.mode.name} src1", *_sources(program, effect, position)]


def _selected(program: Program, effect: Effect, body: VectorBody, position: int) -> list[str]:
    head = effect.command.head
    if head.opcode is Opcode.SELECT:
        row, column = divmod(position, body.count)
        place = row * body.pitch + column
        mask = _operand(program, effect, "mask", head.aux, place, head.aux_dtype.numpy)
        return [mask, *_sources(program, effect, position)]
    bits = effect.buffer.bits(head.aux, body.count)
    if head.opcode is Opcode.SELECT_BITS:
        return [f"bit {position} is {bits[position]:d}", *_sources(program, effect, position)]
    if position >= (kept := np.flatnonzero(bits)).size:
        return [f"only {kept.size} elements are kept", _source(program, effect, "src1", 0, "fill")]
    return [_source(program, effect, "src0", int(kept[position]), "src")]


def _sources(program: Program, effect: Effect, position: int) -> list[str]:
    return [_source(program, effect, field, position, field) for field in ("src0", "src1")]


def _source(program: Program, effect: Effect, field: str, position: int, label: str) -> str:
    head = effect.command.head
    kind, word = getattr(head, f"{field}_kind"), getattr(head, field)
    if kind is Source.IMMEDIATE:
        data = effect.buffer.source(kind, word, 1, head.dtype).tobytes()
        return f"{label} is {show_value(data, head.dtype.numpy)}"
    position = position if kind is Source.TENSOR else 0
    return _operand(program, effect, label, word, position, head.dtype.numpy)


def _operand(
    program: Program, effect: Effect, label: str, start: int, position: int, dtype: np.dtype
) -> str:
    address = start + position * dtype.itemsize
    value = show_value(effect.buffer.tensor(address, 1, dtype).tobytes(), dtype)
    return f"{label} is {value}, in {_name(program, 'ub', address)}"


def _name(program: Program, kind: str, address: int) -> str:
    if not (found := tensor_at(program, kind, address)):
        return f"{kind.upper()} byte {address:#x}"
    number, tensor = found
    position = (address - tensor.address) // tensor.dtype.itemsize
    return f"kernel.tensors[{number}]{coordinates(position, tensor.shape)}"
