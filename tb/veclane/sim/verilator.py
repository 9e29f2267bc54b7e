"""Compiling the design with Verilator, together with the C++ harness."""

import os
import re
import shutil
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.toolchain import cache, process, tools

from . import protocol
from .design import Design
from .errors import SimulationError
from .waves import Recording

QUICK_BUILD_SETTING = "VECLANE_QUICK_BUILD"

_HARNESS = Path(__file__).with_name("harness")
_PROGRAM = "harness"

_OPTIONS = (
    *("--cc", "--exe", "--top-module", TOP, "-o", _PROGRAM),
    *("--timescale", "1ns/1ns", "--no-timing", "--x-initial", "unique"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-O3", "-CFLAGS", "-std=gnu++17"),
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


def launch(design: Design, waves: Recording | None) -> protocol.Launch:
    """The bench of `run`."""
    trace = TRACE_OPTIONS[waves.suffix if waves else None]
    coverage = _COVERAGE_OPTIONS if design.code_coverage else ()
    options = (*_OPTIONS, *trace, *coverage, *design.macros(waves=bool(waves)))
    tool = tools.find("verilator")
    try:
        program = _compile(tool, design, options)
    except SimulationError as error:
        lacking = re.search(r"\b(lz4\.h|zlib\.h)\W.*(No such file|not found)", str(error))
        if not lacking or tool.source != "PATH":
            raise
        tool = tools.from_conda("verilator", because=f"{tool.path} lacks {lacking[1]} for FST")
        program = _compile(tool, design, options)
    arguments = [program, *(waves.plusargs if waves else []), *design.plusargs]
    return protocol.Launch(arguments, tool.environment(), cycles_a_request=1 << 17)


def _compile(tool: tools.Tool, design: Design, options: tuple[str, ...]) -> Path:
    harness = [path for path in _HARNESS.iterdir() if path.suffix in (".cpp", ".h", ".vlt")]
    sources = {path.name: path.read_bytes() for path in sorted(harness)}
    sources |= {"protocol.h": _protocol_header().encode(), **design.sources()}
    binds = (f"bind {TOP} {watcher.module} {watcher.module}_0 ();\n" for watcher in design.watchers)
    sources["watchers.sv"] = "".join(binds).encode()
    optimization = _optimization(design)

    def build(entry: Path) -> None:
        # In a scratch folder, because make cannot work under a path with a space in it.
        with cache.scratch() as folder:
            for name, text in sources.items():
                (folder / name).write_bytes(text)
            inputs = [name for name in sources if not name.endswith(".h")]
            verilate = [tool.path, *options, *_library_options(tool), "--Mdir", ".", *inputs]
            make = ["make", "-s", f"-j{_cores()}", "-f", f"V{TOP}.mk", *optimization]
            for step in (verilate, make):
                process.call(
                    step,
                    failure=f"Verilator could not compile {design.verilog}",
                    error=SimulationError,
                    cwd=folder,
                    env={**_build_environment(tool), "TMPDIR": str(folder)},
                )
            shutil.move(folder / _PROGRAM, entry)

    key = cache.digest(tool, options, optimization, *sources.values())
    return cache.cached("verilator", key, build) / _PROGRAM


def _optimization(design: Design) -> tuple[str, str]:
    """The C++ compiler's level for the lane, and for Verilator's library."""
    if design.code_coverage:
        # In every run, the library sorts and prints the name of each toggle.
        return "OPT_FAST=-O1", "OPT_GLOBAL=-O2"
    lane = "-Og" if tools.is_on(QUICK_BUILD_SETTING) else "-O2"
    return f"OPT_FAST={lane}", "OPT_GLOBAL=-O0"


def _protocol_header() -> str:
    """The facts of `protocol`, for C++."""
    levels = " | ".join(
        f"uint64_t{{lane.{port}}} << {n}" for n, port in enumerate(protocol.WATCHED)
    )
    numbers = ("PERIOD_NS", "RESET_CYCLES", "REGISTER_PATIENCE", "FLUSH_CYCLES")
    files = ("UB_FILE", "GM_FILE", "COMMANDS_FILE", "COVERAGE_FILE", "OUTLINE_FILE")
    texts = ("REPLY_SETTING", *files)
    return "".join(
        [
            f"#define WATCHED_LEVELS(lane) ({levels})\n",
            *(f"#define {name} {getattr(protocol, name)}\n" for name in numbers),
            *(f'#define {name} "{getattr(protocol, name)}"\n' for name in texts),
        ]
    )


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


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
