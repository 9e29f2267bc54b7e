"""Rewrite the manual's reference tables from the code: scripts/run scripts/doc_tables.py

A table lies between ``<!-- generated: NAME -->`` and ``<!-- end -->``.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import typer

from veclane.cli.app import app
from veclane.io.atomic import atomic_write
from veclane.isa import command, registers
from veclane.isa.arithmetic import Operation, Reduce
from veclane.isa.config import PRESETS, Config
from veclane.isa.faults import Fault
from veclane.isa.ops import SCALAR, TENSOR, Domain, Opcode, Operand, Slot, Source
from veclane.isa.record import BitField, Record
from veclane.isa.types import DType
from veclane.package.software import member_doc

PAGES = sorted((Path(__file__).resolve().parent.parent / "docs").glob("*.md"))
_SECTION = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_RECORDS = (command.Head, command.VectorBody, command.MemoryBody, command.Axis)
_COMMANDS: dict[str, Any] = vars(typer.main.get_command(app))["commands"]
#: An option that this many commands have is listed once, and not with each of them.
_SHARED = 3
_DOMAIN_FIELDS = {
    Domain.NONE: (),
    Domain.COUNT: ("count",),
    Domain.ROWS: ("rows", "count", "pitch"),
    Domain.COUNT_OR_REPEATS: ("form", "count"),
    Domain.TILE: ("rank",),
}


def updated(page: str) -> str:
    """The page, with what lies between each pair of markers written again."""
    sections: dict[str, Callable[[], str]] = {
        "records": _records,
        "ops": _ops,
        "codes": _codes,
        "registers": _registers,
        "faults": _faults,
        "presets": _presets,
        "options": _options,
    }
    return _SECTION.sub(lambda found: f"{found[1]}\n{sections[found[2]]()}\n\n{found[3]}", page)


def _records() -> str:
    return "\n\n".join(map(_record, _RECORDS))


def _record(record: type[Record]) -> str:
    def meaning(place: BitField) -> str:
        return f"{place.doc} Signed." if place.signed else place.doc

    rows = [(f"`{name}`", _span(place), meaning(place)) for name, place in record.layout().items()]
    return _table((record.__name__, "Word[bits]", "Meaning"), rows)


def _span(place: BitField) -> str:
    high = f"{place.low + place.width - 1}:" if place.width > 1 else ""
    return f"{place.word}[{high}{place.low}]"


def _ops() -> str:
    def operand(slot: Slot, it: Operand) -> str:
        mark = {TENSOR: "", SCALAR: " (scalar)"}.get(it.sources, " (either)")
        return f"`{slot.field}`" + (f"={it.name}" if it.name != slot.field else "") + mark

    rows = [
        (
            opcode.name,
            f"{opcode.value:#04x}",
            ", ".join(operand(*pair) for pair in opcode.operands.items()),
            ", ".join(f"`{n}`" for n in (*_DOMAIN_FIELDS[opcode.op.domain], *opcode.op.options)),
        )
        for opcode in Opcode
    ]
    return _table(("Opcode", "Code", "Operands", "Other fields"), rows)


def _codes() -> str:
    tables = [
        _table((enum.__name__, "Meaning"), [(f"{m.name}={m.value}", member_doc(m)) for m in enum])
        for enum in (Source, command.Form)
    ]
    lists = (
        f"- {enum.__name__}: " + ", ".join(f"{member.name}={member.value}" for member in enum)
        for enum in (DType, command.CmpMode, command.Dialect, Operation, Reduce)
    )
    return "\n\n".join([*tables, "\n".join(lists)])


_ACCESS = {("r", False): "", ("w", False): " (write)", ("w", True): " (write, when idle)"}


def _registers() -> str:
    settings = {registers.config_register(field.name): field.name for field in fields(Config)}
    rows = [
        (
            f"{register.offset:#05x}",
            name + _ACCESS[register.access, register.needs_idle],
            register.doc,
        )
        for name, register in registers.REGISTERS.items()
        if name not in settings
    ]
    offsets = (f"{name} {registers.REGISTERS[name].offset:#05x}" for name in settings)
    parts = [
        _table(("Offset", "Register", "Meaning"), rows),
        f"These hold the fields of `Config`: {', '.join(offsets)}.",
    ]
    for flags in (registers.Status, registers.Control, registers.Mode, registers.Features):
        rows = [(f"{flag.value.bit_length() - 1} {flag.name}", member_doc(flag)) for flag in flags]
        parts.append(_table((f"Bit of {flags.__name__.upper()}", "Meaning"), rows))
    return "\n\n".join(parts)


def _faults() -> str:
    rows = [(f"{fault.name}={fault.value}", member_doc(fault)) for fault in Fault]
    return _table(("FAULT_CAUSE", "Meaning"), rows)


def _presets() -> str:
    source = Path(command.__file__).with_name("config.py").read_text(encoding="utf-8")
    meanings = dict(re.findall(r'(\w+): \w+ = .*\n +"""(.+)"""', source))
    rows = [
        (f"`{name}`", *(getattr(config, name) for config in PRESETS.values()), meanings[name])
        for name in (field.name for field in fields(Config))
    ]
    return _table(("Field", *(f"`{name}`" for name in PRESETS), "Meaning"), rows)


def _options() -> str:
    users: dict[str, list[str]] = {}
    for name in _COMMANDS:
        for spelling in _spellings(name):
            users.setdefault(spelling, []).append(name)
    rows: dict[str, list[str]] = {}
    for spelling, names in sorted(users.items(), key=lambda pair: -len(pair[1])):
        for group in [names] if len(names) >= _SHARED else [[name] for name in names]:
            rows.setdefault(", ".join(group), []).append(spelling)
    return _table(("Commands", "Options"), [(who, ", ".join(them)) for who, them in rows.items()])


def _spellings(name: str) -> Iterator[str]:
    """Each option of a command, as it is typed."""
    for option in _COMMANDS[name].params:
        if option.opts[0].startswith("-") and not option.hidden:
            value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
            spelling = "/".join([*option.opts, *option.secondary_opts]) + value
            yield f"`{spelling}`".replace("|", r"\|")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first, *rest = ("| " + " | ".join(map(str, row)) + " |" for row in (header, *rows))
    return "\n".join([first, "|" + "---|" * len(header), *rest])


if __name__ == "__main__":
    for path in PAGES:
        if (text := updated(old := path.read_text(encoding="utf-8"))) != old:
            with atomic_write(path) as file:
                file.write(text.encode())
