"""The SystemVerilog around a design, and the Yosys script that joins the two."""

import re
from collections.abc import Iterable
from pathlib import Path

from amaranth.lib import data

from veclane.hdl.hierarchy import Verilog
from veclane.hdl.symbols import TOP
from veclane.io.templates import render

from . import design
from .chain import Chain
from .proof import PropertyProof

WRAPPER = "proof"

_TEMPLATES = Path(__file__).with_name("properties")
_PATH = re.compile(rf"\b{design.INSTANCE}(?:\.[\w$]+)+(?:(?<=\.mem)\[\d+\])?")


def write_sources(proof: PropertyProof, verilog: Verilog, folder: Path) -> list[str]:
    """Write the files that `script` reads, and return their names."""
    left_out = design.left_out(verilog, proof.kept)
    sources = {
        "design.v": design.without(verilog, left_out),
        "cut.v": "".join(design.module_at(verilog, p).text for p in design.outermost(left_out)),
        "ram.sv": (_TEMPLATES / "ram.sv").read_text(encoding="utf-8"),
        "proof.sv": _render(proof, verilog),
    }
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="utf-8")
    return list(sources)


def script(proof: PropertyProof, verilog: Verilog, *, lemmas: bool) -> list[str]:
    """Commands that leave one flat module.

    The design's registers lose their initial values, so a proof starts from any state.
    """
    cut = design.outermost(design.left_out(verilog, proof.kept))
    places = (path.rpartition(".") for path in cut)
    return [
        "logger -werror out.of.bounds",
        "read_verilog -lib cut.v",
        "read_verilog -mem2reg design.v",
        f"read_verilog -formal -sv {'-DLEMMAS ' * lemmas}ram.sv proof.sv",
        *(f"cutpoint {design.module_at(verilog, at).name}/{name}" for at, _, name in places),
        f"hierarchy -check -top {WRAPPER}",
        "proc -noopt",
        f"setattr -unset init {TOP} {TOP}_*",
        "flatten",
        "opt_clean",
        "check -assert",
    ]


def fields(name: str, wire: str, layout: data.Layout) -> str:
    """A wire ``name_FIELD`` for each field of ``wire``."""
    return "\n".join(
        f"wire [{field.width - 1}:0] {name}_{key} = {wire}[{field.offset} +: {field.width}];"
        for key, field in layout
        if field.width
    )


def each(pattern: str, numbers: Iterable[int]) -> list[str]:
    return [pattern % number for number in numbers]


#: What every template can call.
_HELPERS = {"Chain": Chain, "Struct": data.StructLayout, "fields": fields, "each": each}


def _render(proof: PropertyProof, verilog: Verilog) -> str:
    widths = design.widths(verilog)

    def depth_of(ram: str) -> int:
        return sum(path.startswith(f"{ram}.rows.") for path in widths)

    body = render(_TEMPLATES / proof.properties, depth_of=depth_of, **_HELPERS, **proof.settings)
    body, probes = _connect_paths(body, widths)
    for path, _, _ in probes:
        design.require_unambiguous(verilog, path)
    ports = design.ports(verilog)
    text = render(
        _TEMPLATES / "wrapper.sv", wrapper=WRAPPER, top=TOP, ports=ports, probes=probes, body=body
    )
    lines = enumerate(text.splitlines(keepends=True), 1)
    return "".join(line.replace("`LEMMA(", f"`LEMMA(line_{n}, ") for n, line in lines)


def _connect_paths(body: str, widths: dict[str, int]) -> tuple[str, list[tuple[str, int, str]]]:
    """Yosys reads no path such as ``dut.a.b``. It joins a wire of that name when it flattens."""
    paths = sorted(set(_PATH.findall(body)))
    if unknown := [path for path in paths if path not in widths]:
        raise ValueError(f"the design has no wire {', '.join(unknown)}")
    aliases = {path: re.sub(r"\W", "$", path) for path in paths}
    probes = [(path, widths[path], alias) for path, alias in aliases.items()]
    return _PATH.sub(lambda match: aliases[match[0]], body), probes
