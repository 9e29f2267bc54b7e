"""Compiling a design with Verilator, together with the harness and ``main.cpp``."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.isa.config import Config
from veclane.isa.sparse import PAGE_BYTES
from veclane.toolchain import cache, process, tools
from veclane.toolchain.disk import scratch

from ... import harness
from ...clock import PERIOD_NS, RESET_CYCLES
from ...design import Design
from ...errors import BuildError
from ...waves import FLUSH_CYCLES, OUTLINE_FILE, Recording

QUICK_BUILD_SETTING = "VECLANE_QUICK_BUILD"

#: Starts each answer of the program, among whatever the Verilog prints.
REPLY = "veclane_reply"
UB_FILE = "ub.bin"
#: Line and toggle counts, in a build that has them.
_COVERAGE_FILE = "coverage.log"

_HERE = Path(__file__).parent
_PROGRAM = "simulation"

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
        make = ["make", "-s", "-f", f"V{TOP}.mk", *_optimization(design)]
        return _cached(tool, design, sources, (*options, *_library_options(tool)), make) / _PROGRAM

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
    options = ("--lint-only", *design.macros(waves=False))
    _cached(tools.find("verilator"), design, _verilog(design.monitored(config)), options, None)


def _verilog(design: Design) -> dict[str, bytes]:
    binds = (f"bind {TOP} {watcher.module} {watcher.module}_0 ();\n" for watcher in design.watchers)
    return {**design.sources(), "watchers.sv": "".join(binds).encode()}


def _cached(
    tool: tools.Tool,
    design: Design,
    sources: Mapping[str, bytes],
    options: Sequence[str],
    make: Sequence[str] | None,
) -> Path:
    inputs = [name for name in sources if not name.endswith(".h")]
    verilate = [tool.path, *_LANGUAGE_OPTIONS, *options, *inputs]

    def compile_into(entry: Path) -> None:
        # In a scratch folder, because make cannot work under a path with a space in it.
        with scratch() as folder:
            for name, text in sources.items():
                (folder / name).write_bytes(text)
            for step in (verilate, [*make, f"-j{process.cores()}"]) if make else (verilate,):
                process.call(
                    step,
                    failure=f"Verilator could not compile {design}",
                    error=BuildError,
                    cwd=folder,
                    env={**_build_environment(tool), "TMPDIR": str(folder)},
                )
            if make:
                shutil.move(folder / _PROGRAM, entry)

    with design.own_lines_in_errors():
        key = cache.digest(tool, verilate, make, *sources.values())
        return cache.cached("verilator", key, compile_into)


def _optimization(design: Design) -> tuple[str, str]:
    """The C++ compiler's level for the lane, and for Verilator's library."""
    if design.code_coverage:
        # In every run, the library sorts and prints the name of each toggle.
        return "OPT_FAST=-O1", "OPT_GLOBAL=-O2"
    lane = "-Og" if tools.is_on(QUICK_BUILD_SETTING) else "-O2"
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


def _library_options(tool: tools.Tool) -> list[str]:
    """A conda environment's compiler has to be shown that environment's libraries."""
    if not (tool.prefix / "conda-meta").is_dir():
        return []
    lib = tool.prefix / "lib"
    return ["-CFLAGS", f"-I{tool.prefix / 'include'}", "-LDFLAGS", f"-L{lib} -Wl,-rpath,{lib}"]


def _build_environment(tool: tools.Tool) -> dict[str, str]:
    """Without the flags of an enclosing make or build, which are no part of the cache's key."""
    foreign = ("MAKEFLAGS", "MFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "OPT")
    settings = {key: value for key, value in tool.environment().items() if key not in foreign}
    return {**settings, "LC_ALL": "C"}
