"""Compiling a design with Verilator, together with the harness and ``main.cpp``."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.isa.config import Config
from veclane.isa.sparse import PAGE_BYTES
from veclane.toolchain import process, tools

from ... import harness
from ...clock import PERIOD_NS, RESET_CYCLES
from ...design import Design
from ...errors import BuildError
from ...waves import FLUSH_CYCLES, OUTLINE_FILE, Recording
from ..compile import compiled

QUICK_BUILD_SETTING = "VECLANE_QUICK_BUILD"

#: Starts each answer of the program, among whatever the Verilog prints.
REPLY = "veclane_reply"
UB_FILE = "ub.bin"
#: Line and toggle counts, in a build that has them.
_COVERAGE_FILE = "coverage.log"

_HERE = Path(__file__).parent
_PROGRAM = "simulation"
_BINDS = "watchers.sv"

_LANGUAGE_OPTIONS = (
    *("--top-module", TOP, "--timescale-override", "1ns/1ns", "--no-timing", "--assert"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style"),
)
_BUILD_OPTIONS = (
    *("--cc", "--exe", "-o", _PROGRAM, "--Mdir", "."),
    *("--x-initial", "unique", "-O3", "-CFLAGS", "-std=gnu++17"),
)
#: Verilator's own limit, which is 256 bits in some versions, would leave the data buses out.
WIDEST_TRACE = 4096
_ALL_WIDTHS = ("--trace-max-width", str(WIDEST_TRACE))
TRACE_OPTIONS = {
    None: (),
    ".fst": ("--trace-fst", *_ALL_WIDTHS),
    ".vcd": ("--trace", *_ALL_WIDTHS),
}
_COVERAGE_OPTIONS = ("--coverage-line", "--coverage-toggle")
_MAKE = ("make", "-s", "-f", f"V{TOP}.mk")
#: The part of Verilator's library that every program has, and that no option changes.
_LIBRARY = ("verilated.o", "verilated_dpi.o", "verilated_threads.o")


def build(design: Design, config: Config, waves: Recording | None) -> Path:
    """The program that simulates the design with the harness and the bus monitor."""
    trace = TRACE_OPTIONS[waves.suffix if waves else None]
    coverage = _COVERAGE_OPTIONS if design.code_coverage else ()
    options = (*_BUILD_OPTIONS, *trace, *coverage, *design.macros(waves=bool(waves)))
    design = design.monitored(config).watched(harness.watcher(config, _HERE / "storage.sv"))
    sources = {
        name: (_HERE / name).read_bytes() for name in ("backdoor.vlt", "main.cpp", "waves.h")
    }
    sources |= {"constants.h": _constants(config).encode(), **_verilog(design)}

    def compile_with(tool: tools.Tool) -> Path:
        make = [*_MAKE, *_optimization(design), *(f"--assume-old={name}" for name in _LIBRARY)]
        verilate = _verilate(tool, sources, *options, *library_options(tool))
        library = partial(_library, tool, design)
        return compiled(tool, design, sources, [verilate, make], _PROGRAM, parts=library)

    tool = tools.find("verilator")
    try:
        return compile_with(tool)
    except BuildError as error:
        lacking = re.search(r"\b(lz4\.h|zlib\.h)\W.*(No such file|not found)", str(error))
        if not lacking or tool.source != "PATH":
            raise
    because = f"{tool.path} lacks {lacking[1]} for FST"
    return compile_with(tools.from_conda("verilator", because=because))


def elaborate(design: Design, config: Config) -> None:
    """Raise `BuildError` if the design or its watchers name anything that is not there."""
    tool, sources = tools.find("verilator"), _verilog(design.monitored(config))
    lint = _verilate(tool, sources, "--lint-only", *design.macros(waves=False))
    compiled(tool, design, sources, [lint], _BINDS)  # Lint makes no file, so any will do.


def _library(tool: tools.Tool, design: Design) -> list[Path]:
    """It takes as long to compile as a small lane, so all designs share it."""
    sources = {"empty.sv": f'module {TOP}; import "DPI-C" function void f(); endmodule'.encode()}
    verilate = _verilate(tool, sources, *_BUILD_OPTIONS, *library_options(tool))
    make = [*_MAKE, "OPT_GLOBAL=-O1", *_LIBRARY]
    first = compiled(tool, design, sources, [verilate, make], *_LIBRARY)
    return [first.with_name(name) for name in _LIBRARY]


def _verilog(design: Design) -> dict[str, bytes]:
    binds = (f"bind {TOP} {watcher.module} {watcher.module}_0 ();\n" for watcher in design.watchers)
    return {**design.sources(), _BINDS: "".join(binds).encode()}


def _verilate(tool: tools.Tool, sources: Iterable[str], *options: str) -> process.Arguments:
    inputs = (name for name in sources if not name.endswith(".h"))
    return [tool.path, *_LANGUAGE_OPTIONS, *options, *inputs]


def _optimization(design: Design) -> tuple[str, str]:
    """The C++ compiler's level for the lane, and for the rest of Verilator's library."""
    if design.code_coverage:
        # In every run, the library sorts and prints the name of each toggle.
        return "OPT_FAST=-O1", "OPT_GLOBAL=-O2"
    lane = "-Og" if tools.is_on(QUICK_BUILD_SETTING) else "-O1" if design.short_runs else "-O2"
    return f"OPT_FAST={lane}", "OPT_GLOBAL=-O0"


def _constants(config: Config) -> str:
    """What ``main.cpp`` shares with Python."""
    numbers = {"PERIOD_NS": PERIOD_NS, "RESET_CYCLES": RESET_CYCLES}
    numbers |= {"FLUSH_CYCLES": FLUSH_CYCLES, "PAGE_BYTES": PAGE_BYTES}
    texts = {"GM_FILE": harness.GM_FILE, "UB_FILE": UB_FILE, "COVERAGE_FILE": _COVERAGE_FILE}
    texts |= {"OUTLINE_FILE": OUTLINE_FILE, "HARNESS": f"{TOP}.{harness.MODULE}_0"}
    texts |= {"REPLY": REPLY, "UNWRITABLE": f"{harness.MODULE} unwritable "}
    macros = {**numbers, **{name: f'"{text}"' for name, text in texts.items()}}
    macros["DRIVEN_PORTS(X)"] = " ".join(f"X({port})" for port in harness.driven_ports(config))
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


def library_options(tool: tools.Tool) -> list[str]:
    """A conda environment's compiler has to be shown that environment's libraries."""
    if not (tool.prefix / "conda-meta").is_dir():
        return []
    lib = tool.prefix / "lib"
    return ["-CFLAGS", f"-I{tool.prefix / 'include'}", "-LDFLAGS", f"-L{lib} -Wl,-rpath,{lib}"]
