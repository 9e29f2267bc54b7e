"""Rewrite the tables of docs/commands.md from veclane.isa: scripts/run scripts/command_tables.py"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from veclane.io.atomic import atomic_write
from veclane.isa import command, registers
from veclane.isa.faults import Fault
from veclane.isa.record import BitField, Record
from veclane.isa.types import DType
from veclane.package.software import member_doc

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
_SECTION = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_RECORDS = (command.Head, command.VectorBody, command.MemoryBody, command.Axis)


def updated(page: str) -> str:
    """The page, with what lies between each pair of markers written again."""
    sections = {"records": _records, "codes": _codes, "registers": _registers, "faults": _faults}
    return _SECTION.sub(lambda found: f"{found[1]}\n{sections[found[2]]()}\n\n{found[3]}", page)


def _records() -> str:
    return "\n\n".join(map(_record, _RECORDS))


def _record(record: type[Record]) -> str:
    def kind(place: BitField) -> str:
        return place.enum.__name__ if place.enum else "signed" if place.signed else "unsigned"

    rows = [
        (f"`{name}`", place.word, _span(place), kind(place), place.doc)
        for name, place in record.layout().items()
    ]
    table = _table(("Field", "Word", "Bits", "Type", "Meaning"), rows)
    return f"### {record.__name__}\n\n{record.__doc__}\n\n{table}"


def _span(place: BitField) -> str:
    return f"{place.low + place.width - 1}:{place.low}" if place.width > 1 else str(place.low)


def _codes() -> str:
    opcodes = [(op.name, f"{op.value:#04x}", op.unit.name.lower()) for op in command.Opcode]
    tables = [_table(("Opcode", "Code", "Unit"), opcodes)]
    for enum in (command.Source, command.Form):
        rows = [(member.name, member.value, member_doc(member)) for member in enum]
        tables.append(_table((enum.__name__, "Code", "Meaning"), rows))
    rows = [
        (enum.__name__, ", ".join(f"{member.name} = {member.value}" for member in enum))
        for enum in (DType, command.CmpMode, command.Dialect)
    ]
    return "\n\n".join([*tables, _table(("Type", "Codes"), rows)])


def _registers() -> str:
    rows = [
        (f"{register.offset:#05x}", name, register.access, register.doc)
        for name, register in registers.REGISTERS.items()
    ]
    tables = [_table(("Offset", "Register", "Access", "Meaning"), rows)]
    for flags in (registers.Status, registers.Control):
        rows = [(flag.name, flag.value.bit_length() - 1, member_doc(flag)) for flag in flags]
        tables.append(_table((flags.__name__.upper(), "Bit", "Meaning"), rows))
    return "\n\n".join(tables)


def _faults() -> str:
    rows = [(fault.name, fault.value, member_doc(fault)) for fault in Fault]
    return _table(("FAULT_CAUSE", "Code", "Meaning"), rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first, *rest = ("| " + " | ".join(map(str, row)) + " |" for row in (header, *rows))
    return "\n".join([first, "|" + "---|" * len(header), *rest])


if __name__ == "__main__":
    text = updated(PAGE.read_text(encoding="utf-8"))
    with atomic_write(PAGE) as file:
        file.write(text.encode())
