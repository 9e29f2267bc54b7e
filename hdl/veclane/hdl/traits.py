"""Decoding an opcode: what the table of ops says about it, as one bit for each trait."""

from collections.abc import Callable
from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import data

from veclane.isa.command import Form
from veclane.isa.ops import Domain, Opcode, Role, Slot, Source, Unit

Trait = Callable[[Opcode], bool]


def _has(slot: Slot, *roles: Role) -> Trait:
    return lambda opcode: opcode.role(slot) in (roles or tuple(Role))


def _refuses(slot: Slot, source: Source) -> Trait:
    return lambda opcode: slot in opcode.operands and source not in opcode.operands[slot].sources


_TRAITS: dict[str, Trait] = {
    "memory": lambda opcode: opcode.unit is not Unit.VECTOR,
    "reads": lambda opcode: opcode.unit is Unit.READER,
    "writes": lambda opcode: opcode.unit is Unit.WRITER,
    "has_elements": lambda opcode: opcode.op.domain is not Domain.NONE,
    "has_rows": lambda opcode: opcode.op.domain is Domain.ROWS,
    "needs_tensor": lambda opcode: opcode.op.needs_tensor,
    "indexed": lambda opcode: opcode.is_indexed,
    "slice_indexed": _has(Slot.AUX, Role.SLICE_INDEX),
    "takes_mask": _has(Slot.AUX, Role.MASK),
    "takes_bits": _has(Slot.AUX, Role.BITS),
    "gives_bits": _has(Slot.DST, Role.BITS),
    "converts": _has(Slot.DST, Role.CONVERTED),
    "may_reduce": lambda opcode: "reduce" in opcode.op.options,
    **{f"uses_{slot.name.lower()}": _has(slot) for slot in Slot},
    **{
        f"{slot.field}_no_{source.name.lower()}": _refuses(slot, source)
        for slot in Slot
        for source in Source
        if slot.has_kind
    },
}

#: ``repeats`` also depends on the command's form.
TRAITS = data.StructLayout({**dict.fromkeys(_TRAITS, 1), "repeats": 1})


def traits_of(m: Module, opcode: Any, form: Any) -> Any:
    traits: Any = Signal(TRAITS, name="next_traits")
    m.d.comb += [traits[name].eq(_where(opcode, trait)) for name, trait in _TRAITS.items()]
    has_forms = _where(opcode, lambda each: each.op.domain is Domain.COUNT_OR_REPEATS)
    m.d.comb += traits.repeats.eq(has_forms & (form != Form.COUNT))
    return traits


def is_one_of(field: Any, *codes: int) -> Value:
    return Value.cast(field).matches(*map(int, codes))


def _where(opcode: Any, trait: Trait) -> Value:
    return is_one_of(opcode, *filter(trait, Opcode))
