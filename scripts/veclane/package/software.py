"""The registers and the command encoding of `veclane.isa`, as the templates take them."""

import inspect
import re
from dataclasses import asdict, dataclass
from enum import Enum
from functools import cache
from typing import Any

from veclane.isa.command import Axis, Head, MemoryBody, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import FAULT_MEANINGS, Fault
from veclane.isa.ops import Opcode, Unit
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import (
    IDENTITY,
    REGISTER_BITS,
    REGISTERS,
    Control,
    Status,
    config_register,
)
from veclane.isa.types import BLOCK_BYTES, MAX_RANK

_RECORDS = (Head, VectorBody, MemoryBody, Axis)


def facts(config: Config) -> dict[str, Any]:
    codes = [place.enum for record in _RECORDS for place in record.layout().values() if place.enum]
    settings = {config_register(field): value for field, value in asdict(config).items()}
    return {
        "registers": REGISTERS,
        "register_bits": REGISTER_BITS,
        "constants": {"ID": IDENTITY, **settings},
        "flags": {flags.__name__.upper(): _members(flags) for flags in (Status, Control)},
        "faults": _members(Fault),
        "codes": {enum: _members(enum) for enum in (*codes, Fault)},
        "records": _RECORDS,
        "record_bytes": RECORD_BYTES,
        "vector_opcodes": [op for op in Opcode if op.unit is Unit.VECTOR],
        "most_axes": MAX_RANK,
        "block_bytes": BLOCK_BYTES,
        "c_name": _c_name,
    }


@dataclass(frozen=True)
class Member:
    name: str
    value: int
    doc: str


def member_doc(member: Enum) -> str:
    """The string below a member in the source, which Python does not keep; or else nothing."""
    if isinstance(member, Fault):
        return f"{FAULT_MEANINGS[member][0].upper()}{FAULT_MEANINGS[member][1:]}."
    found = re.search(rf'\b{member.name} = .*\n\s+"""([^"]+)"""', _source(type(member)))
    return " ".join(found[1].replace("``", "`").split()) if found else ""


def _members(enum: type[Enum]) -> list[Member]:
    return [Member(member.name, member.value, member_doc(member)) for member in enum]


@cache
def _source(enum: type[Enum]) -> str:
    return inspect.getsource(enum)


def _c_name(kind: type) -> str:
    """``CmpMode`` is ``cmp_mode``, and ``DType`` is ``dtype``."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind.__name__).lower()
