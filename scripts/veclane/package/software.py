"""The registers and the command encoding of `veclane.isa`, as the templates take them."""

import inspect
import re
from dataclasses import asdict
from enum import Enum
from typing import Any

from veclane.isa import registers
from veclane.isa.command import Axis, Head, MemoryBody, VectorBody, body_of
from veclane.isa.config import Config
from veclane.isa.faults import FAULT_MEANINGS, Fault
from veclane.isa.ops import Opcode
from veclane.isa.record import RECORD_BYTES, BitField, Record
from veclane.isa.types import BLOCK_BYTES, MAX_RANK

_RECORDS = (Head, VectorBody, MemoryBody, Axis)
#: Fields that came after the first release, in that order. They go at the end of their C struct,
#: so that a positional initializer keeps its meaning.
_ADDED_FIELDS = ("check_index", "keep_lines", "operation", "reduce")


def facts(config: Config) -> dict[str, Any]:
    codes = [place.enum for record in _RECORDS for place in record.layout().values() if place.enum]
    settings = {
        registers.config_register(name): int(value) for name, value in asdict(config).items()
    }
    flags = registers.Status, registers.Control, registers.Mode, registers.Features
    return {
        "registers": registers.REGISTERS,
        "register_bits": registers.REGISTER_BITS,
        "constants": {
            "ID": registers.IDENTITY,
            "FEATURES": int(registers.features(config)),
            **settings,
        },
        "flags": {bits.__name__.upper(): bits for bits in flags},
        "attributes": registers.ATTRIBUTES,
        "faults": Fault,
        "codes": dict.fromkeys((*codes, Fault)),
        "records": {record: _struct_fields(record) for record in _RECORDS},
        "record_bytes": RECORD_BYTES,
        "vector_opcodes": [op for op in Opcode if body_of(op) is VectorBody],
        "max_rank": MAX_RANK,
        "block_bytes": BLOCK_BYTES,
        "c_name": _c_name,
    }


def member_doc(member: Enum) -> str:
    """By default, the string below a member in the source, which Python does not keep."""
    if isinstance(member, Opcode):
        operands = [
            slot.field + f" ({operand.name})" * (operand.name != slot.field)
            for slot, operand in member.operands.items()
        ]
        return f"`{member.op.method}`, with {', '.join([*operands, *member.op.options])}."
    if isinstance(member, Fault):
        return f"{FAULT_MEANINGS[member][0].upper()}{FAULT_MEANINGS[member][1:]}."
    source = inspect.getsource(type(member))
    found = re.search(rf'\b{member.name} = .*\n\s+"""([^"]+)"""', source)
    return " ".join(found[1].replace("``", "`").split()) if found else ""


def _struct_fields(record: type[Record]) -> dict[str, BitField]:
    layout = record.layout()
    names = [name for name in layout if name not in _ADDED_FIELDS] + list(_ADDED_FIELDS)
    return {name: layout[name] for name in names if name in layout}


def _c_name(kind: type) -> str:
    """``CmpMode`` is ``cmp_mode``, and ``DType`` is ``dtype``."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind.__name__).lower()
