"""What ``veclane generate`` writes, and how it keeps a user's edits."""

import hashlib
import re
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from veclane.hdl.generate import waivers
from veclane.hdl.hierarchy import Verilog
from veclane.hdl.symbols import TOP
from veclane.io.outputs import OutputFolder
from veclane.io.templates import render
from veclane.isa.config import Config
from veclane.sim.user_verilog import renamed

from . import software, vectors

_HERE = Path(__file__).parent
#: The end of each file's name, after the name of the top module. Each has a template.
_RENDERED = ("_inst.vh", "_rams.csv", "_tb.v", ".core", ".rdl", ".sdc", ".h")
_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*_?")
_MAX_PREFIX = 32
_RELEASED = _HERE / "release-0.1.0.sha256"
_MAX_RELEASED_BYTES = 1 << 24
_FILTERS = {
    "doc": software.member_doc,
    "hex": lambda value, digits=1: f"{value:0{digits}x}",
    "literal": lambda data: f"{8 * len(data)}'h{bytes(data)[::-1].hex()}",
    "named": lambda ports, pattern: [port for port in ports if re.search(pattern, port["name"])],
}


def top_name(prefix: str) -> str:
    """Both ``npu`` and ``npu_`` give ``npu_veclane``. An empty prefix gives ``veclane``."""
    if not prefix:
        return TOP
    if len(prefix) > _MAX_PREFIX or not _PREFIX.fullmatch(prefix):
        raise ValueError(
            f"the prefix {prefix!r} cannot start a name in both Verilog and C: begin with a "
            f"letter, and use up to {_MAX_PREFIX} ASCII letters, digits and single underscores"
        )
    return f"{prefix.removesuffix('_')}_{TOP}"


def output_folder(path: Path, name: str) -> OutputFolder:
    """Each prefix has a manifest of its own, so that several builds can share a folder."""

    def is_released(file: Path) -> bool:
        with file.open("rb") as stream:
            text = stream.read(_MAX_RELEASED_BYTES).decode(errors="replace")
        plain = text.replace(name, TOP).replace(name.upper(), TOP.upper())
        checksum = hashlib.sha256(plain.encode()).hexdigest()
        return checksum[:16] in _RELEASED.read_text("ascii")

    return OutputFolder(path, f"{name}.sha256", is_released, remedy="add --force")


def files(config: Config, verilog: Verilog, name: str = TOP) -> dict[str, str]:
    """The text of each file by its name, for a top module ``name``.

    ``verilog`` is that of ``config``, as `veclane.hdl.generate` gives it.
    """
    facts = {
        "name": name,
        "version": version("veclane"),
        "config": asdict(config),
        "ports": _ports(verilog),
        "rams": verilog.rams,
        **software.facts(config),
        **vectors.facts(config),
    }
    texts = {".v": renamed(verilog.text, TOP, name), ".vlt": renamed(waivers(), TOP, name)}
    for end in _RENDERED:
        texts[end] = render(_HERE / f"templates/{TOP}{end}.j2", _FILTERS, **facts)
    return {name + end: text for end, text in texts.items()}


def _ports(verilog: Verilog) -> list[dict[str, object]]:
    """The clock, the interrupt and the reset, and then each bus. ``range`` is as it is declared."""
    signals = verilog.modules[""].signals
    return [
        {
            "name": name,
            "width": port.width,
            "range": f"[{port.width - 1}:0] " if port.width > 1 else "",
            "is_input": port.direction == "input",
        }
        for name in sorted(signals, key=lambda name: ("_" in name, name))
        if (port := signals[name]).direction
    ]
