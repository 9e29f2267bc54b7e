"""What a command's head says about its operands."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import data

from veclane.isa.command import Form, Opcode, Unit

_VECTOR_OPS = (Opcode.COMPARES, Opcode.SELECT, Opcode.SELECT_BITS, Opcode.COMPRESS)
_TILE_INDEXED = (Opcode.GATHER, Opcode.SCATTER)
_AXIS_INDEXED = (Opcode.INDEX_SELECT, Opcode.INDEX_PUT)
_READS = tuple(op for op in Opcode if op.unit is Unit.READER)
_WRITES = tuple(op for op in Opcode if op.unit is Unit.WRITER)

#: The ops that have each trait.
_TRAITS = {
    "compares": (Opcode.COMPARES,),
    "select": (Opcode.SELECT,),
    "compress": (Opcode.COMPRESS,),
    "reads": _READS,
    "writes": _WRITES,
    "memory": _READS + _WRITES,
    "indexed": _TILE_INDEXED + _AXIS_INDEXED,
    "axis_indexed": _AXIS_INDEXED,
    "takes_bits": (Opcode.SELECT_BITS, Opcode.COMPRESS),
    "uses_dst": _VECTOR_OPS + _READS,
    "uses_src0": _VECTOR_OPS + _WRITES,
    "uses_src1": _VECTOR_OPS + _READS,
    "uses_aux": (*_VECTOR_OPS[1:], *_TILE_INDEXED, *_AXIS_INDEXED),
}

TRAITS = data.StructLayout({**dict.fromkeys(_TRAITS, 1), "repeats": 1})


def traits_of(m: Module, head: Any) -> Any:
    traits: Any = Signal(TRAITS, name="next_traits")
    m.d.comb += [traits[name].eq(is_one_of(head.opcode, *ops)) for name, ops in _TRAITS.items()]
    m.d.comb += traits.repeats.eq((head.opcode == Opcode.COMPARES) & (head.form != Form.COUNT))
    return traits


def is_one_of(field: Value, *codes: int) -> Value:
    return field.matches(*(int(code) for code in codes))
