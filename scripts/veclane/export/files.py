"""The C files of an exported kernel."""

import re
import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from veclane.io.templates import render
from veclane.isa import registers
from veclane.isa.command import Head, MemoryBody
from veclane.isa.faults import FAULT_MEANINGS, Fault
from veclane.isa.fit import address_bits
from veclane.isa.ops import Unit
from veclane.isa.program import Program
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import Features
from veclane.isa.sparse import PAGE_BYTES
from veclane.kernel import GmTensor, Kernel, lower

from .layout import Layout, lay_out
from .prologue import self_contained

DRIVER = "veclane_driver.h"

_TEMPLATES = Path(__file__).with_name("templates")
#: C99 tells apart names that differ in their first 63 characters.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
_WORD_BYTES = registers.REGISTER_BITS // 8
_ADDRESS_FIELDS = ("pointer", "allocation_start", "allocation_end")


def kernel_name(path: Path, given: str | None = None) -> str:
    """The kernel's name in C, which ends in ``_kernel`` and so is no word that C reserves."""
    if given is not None and not _NAME.fullmatch(given):
        raise ValueError(
            f"the name {given!r} cannot start a name in C: begin with a letter, "
            "and use up to 40 ASCII letters, digits and underscores"
        )
    found = _NAME.search(given or "_".join(re.findall(r"[A-Za-z0-9]+", path.stem)))
    if not found:
        raise ValueError(f"{path.name} has no ASCII letter to name the kernel by: pass --name")
    return found[0].removesuffix("_kernel").rstrip("_") + "_kernel"


def files(kernel: Kernel, name: str, variables: Mapping[str, Any]) -> dict[str, str]:
    """The text of each file by its name. The ``variables`` of a Python file name the tensors."""
    program = lower(kernel)
    if not any(command.head.opcode.unit is Unit.WRITER for command in program.commands):
        raise ValueError(
            "the kernel writes nothing to GM, and firmware cannot read UB: store its results"
        )
    layout = lay_out(self_contained(program))
    features = Features.RING | Features.MODE | Features.ABORT
    if any(command.head.needs_arithmetic for command in program.commands):
        features |= Features.ARITHMETIC
    facts = {
        "name": name,
        "version": version("veclane"),
        "driver": DRIVER,
        "layout": layout,
        "tensors": list(_tensors(program, layout, _labels(kernel, variables))),
        "pieces": list(_pieces(layout)),
        "features": int(features),
        "ub_bytes": len(program.image.ub),
        "address_bits": max(address_bits(placed.command) for placed in layout.commands),
        "registers": registers,
        "faults": {fault: FAULT_MEANINGS[fault] for fault in Fault if fault},
        "word_bytes": _WORD_BYTES,
        "address_words": [
            (RECORD_BYTES + MemoryBody.layout()[field].offset // 8) // _WORD_BYTES
            for field in _ADDRESS_FIELDS
        ],
    }
    templates = {f"{name}.h": "kernel.h", f"{name}.c": "kernel.c", DRIVER: DRIVER}
    return {file: render(_TEMPLATES / f"{each}.j2", **facts) for file, each in templates.items()}


def _labels(kernel: Kernel, variables: Mapping[str, Any]) -> dict[int, str]:
    """By address: the first variable that holds all of a tensor, or else the tensor's number."""
    named: dict[int, str] = {}
    for variable, value in variables.items():
        is_own = isinstance(value, GmTensor) and value.owner is kernel
        is_whole = is_own and value.is_contiguous and value.nbytes == len(value.allocation)
        if is_whole and _NAME.fullmatch(variable):
            named.setdefault(value.allocation.start, variable.upper())
    uses = Counter(named.values())
    numbered = {t.address: str(n) for n, t in enumerate(kernel.tensors) if isinstance(t, GmTensor)}
    return numbered | {address: label for address, label in named.items() if uses[label] == 1}


def _tensors(program: Program, layout: Layout, labels: dict[int, str]) -> Iterator[dict[str, Any]]:
    heads: dict[int | None, list[Head]] = {}
    for placed in layout.commands:
        heads.setdefault(placed.base, []).append(placed.command.head)
    filled = sorted(number for number, page in program.image.gm.pages.items() if any(page))
    for number, tensor in enumerate(layout.tensors):
        used = {head.opcode for head in heads.get(number, [])}
        # A view, or an op that joins a short row into one element, has a wider type.
        types = [tensor.dtype, *(head.dtype.numpy for head in heads.get(number, []))]
        units = {opcode.unit for opcode in used}
        notes = ["read"] * (Unit.READER in units) + ["written"] * (Unit.WRITER in units)
        note = f"{tensor.dtype.name}{list(tensor.shape)}, {' and '.join(notes) or 'not used'}"
        if any(op.is_indexed and op.unit is Unit.WRITER for op in used):
            is_zero = not any(page * PAGE_BYTES in tensor.place for page in filled)
            note += ". In Python it starts as zeros" * is_zero
        yield {
            "label": labels[tensor.address],
            "bytes": len(tensor.place),
            "alignment": max(dtype.itemsize for dtype in types),
            "note": note,
        }


def _pieces(layout: Layout) -> Iterator[dict[str, Any]]:
    """What the buffer starts with: where each piece goes, what it is, and its words."""

    def piece(offset: int, note: str, data: bytes) -> dict[str, Any]:
        words = [f"{word:#x}" if word else "0" for (word,) in struct.iter_unpack("<I", data)]
        return {"index": offset // _WORD_BYTES, "note": note, "words": words}

    for number, placed in enumerate(layout.commands):
        origin = placed.origin
        note = f"{number}: {placed.command.head.opcode.name}, for {_plain(origin.op)}"
        if origin.file:
            note += f" at {_plain(Path(origin.file).name)}:{origin.line}"
        yield piece(placed.offset, note, placed.command.encode())
    for offset, data in layout.constants.items():
        yield piece(offset, "Constants", data)


def _plain(text: str) -> str:
    """With nothing that could end a comment or a line."""
    return re.sub(r"[^\w.-]", "_", text, flags=re.ASCII)
