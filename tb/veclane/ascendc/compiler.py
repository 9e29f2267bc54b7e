"""Compiling a user's program with GCC. Each build is kept in the cache."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from veclane.io.text import errors_in, read_text, tidy
from veclane.isa.program import Origin
from veclane.launch import Unsupported
from veclane.toolchain import cache, disk, process, tools
from veclane.toolchain.errors import ProcessError

from .global_memory import GAP_BYTES
from .rewrite import rewrite

#: Gives the program the number of its end of the channel.
CHANNEL_SETTING = "VECLANE_ASCENDC_CHANNEL"
MAX_SOURCE_BYTES = 16 << 20

_INCLUDE = Path(__file__).with_name("include")
_RUNTIME = Path(__file__).with_name("runtime.cpp")

_LANGUAGE = ("-std=gnu++17", "-w", "-fno-pie", "-fdiagnostics-color=never")
#: The vendor's, for debugging on the CPU under its present and former name, and for the Ascend 950.
_MACROS = ("ASCENDC_CPU_DEBUG=1", "__CCE_KT_TEST__=1", "__NPU_ARCH__=3510")
#: Without optimization, it compiles fastest and every call keeps its line.
_USER_OPTIONS = (
    *("-O0", "-fpermissive", "-Wno-narrowing", "-ffp-contract=off", "-fmax-errors=1"),
    # With DWARF 5, some versions of addr2line give the wrong file.
    *("-gdwarf-4", "-g1"),
    # runtime.cpp gets a call before each access to memory.
    *("-fsanitize=kernel-address", "--param=asan-instrumentation-with-call-threshold=0"),
    *("--param=asan-stack=0", "--param=asan-globals=0"),
)
_WRAPPED = ("memcpy", "memmove", "memset", "memcmp")
_LINK_OPTIONS = ("-no-pie", "-pthread", *(f"-Wl,--wrap={name}" for name in _WRAPPED))

_SYSTEM_HEADER = re.compile(r'^# 1 "(.*)" 1 3', re.MULTILINE)
_ERROR = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?error: (.*)", re.MULTILINE)
_REQUIRED_FROM = re.compile(r"^(.+?):(\d+):\d+: +required from", re.MULTILINE)
_NOT_IN_API = re.compile(
    r"'(\w+)' (?:is not a member of|in namespace|has not been declared in) '(AscendC[\w:]*)'"
    r"|'(AscendC[\w:]*)' has not been declared"
)
_UNDEFINED = re.compile(r"undefined reference to `(.*)'")
_MOST_LOG_LINES = 30


@dataclass(frozen=True)
class Executable:
    """A compiled program, and what is needed to name its lines."""

    source: Path
    path: Path
    libraries: frozenset[str]
    """The source files in it that are not the user's."""


def compile_program(
    files: Sequence[Path], *, includes: Sequence[Path] = (), macros: Sequence[str] = ()
) -> Executable:
    """Compile and link ``files``. Raises `Unsupported` with the compiler's error."""
    sources = {file.absolute(): _read(file) for file in files}
    gcc = tools.find("g++")
    options = [f"-D{macro}" for macro in (*_MACROS, *macros)]
    options += [f"-I{folder.absolute()}" for folder in includes]
    texts = [_preprocess(gcc, file, source, options) for file, source in sources.items()]
    runtime = _runtime(gcc)

    def build(folder: Path) -> None:
        for number, text in enumerate(texts):
            (unit := folder / f"{number}.ii").write_bytes(os.fsencode(text))
            _call(gcc, *_USER_OPTIONS, "-c", unit.name, cwd=folder)
            unit.unlink()
        objects = [f"{number}.o" for number in range(len(texts))]
        _call(gcc, *objects, runtime, *_LINK_OPTIONS, "-o", "program", cwd=folder)

    key = cache.digest(runtime, _USER_OPTIONS, _LINK_OPTIONS, *texts)
    headers = (name for text in texts for name in _SYSTEM_HEADER.findall(text))
    libraries = frozenset(os.path.normpath(re.sub(r"\\(.)", r"\1", name)) for name in headers)
    return Executable(files[0], cache.cached("ascendc", key, build) / "program", libraries)


def _read(file: Path) -> str:
    """The bytes of its strings stay as they are, unless GCC cannot read its encoding."""
    with errors_in(file), file.open("rb") as stream:
        if len(data := stream.read(MAX_SOURCE_BYTES + 1)) > MAX_SOURCE_BYTES:
            raise ValueError(f"the file is longer than the limit of {MAX_SOURCE_BYTES:,} bytes")
        return read_text(file, MAX_SOURCE_BYTES) if b"\0" in data else tidy(os.fsdecode(data))


def _preprocess(gcc: tools.Tool, file: Path, source: str, options: Sequence[str]) -> str:
    name = "".join(f"\\{byte:03o}" for byte in os.fsencode(file))
    with tempfile.TemporaryDirectory(dir=disk.temporary_root()) as temporary:
        folder = Path(temporary)
        (folder / "input").write_bytes(os.fsencode(f'#line 1 "{name}"\n{source}'))
        search = ["-iquote", file.parent, "-isystem", _INCLUDE]
        # Tracking would put line markers in the middle of the user's lines.
        preprocess = ["-E", "-ftrack-macro-expansion=0", *search, *options, "-x", "c++"]
        _call(gcc, *preprocess, "input", "-o", "output", cwd=folder)
        return rewrite(os.fsdecode((folder / "output").read_bytes()))


def _runtime(gcc: tools.Tool) -> Path:
    macros = [f'-DCHANNEL_SETTING="{CHANNEL_SETTING}"', f"-DGAP_BYTES=size_t({GAP_BYTES})"]
    options = ["-c", "-O1", *macros, "-isystem", _INCLUDE]
    sources = [path.read_bytes() for path in (_RUNTIME, *sorted(_INCLUDE.rglob("*.h")))]
    key = cache.digest(gcc, _LANGUAGE, options, *sources)
    folder = cache.cached("ascendc-runtime", key, lambda at: _call(gcc, *options, _RUNTIME, cwd=at))
    return folder / "runtime.o"


def _call(gcc: tools.Tool, *arguments: str | Path, cwd: Path) -> None:
    command, environment = [gcc.path, *_LANGUAGE, *arguments], gcc.environment() | {"LC_ALL": "C"}
    failure = "the program does not compile"
    try:
        process.call(command, failure=failure, excerpt=str.strip, cwd=cwd, env=environment)
    except ProcessError as error:
        raise _explain(str(error)) from None


def _explain(log: str) -> Unsupported:
    """The compiler's first error, at the user's line that led to it."""
    if missing := _UNDEFINED.search(log):
        advice = "name the file that defines it with --source"
        return Unsupported(f"the program does not define {missing[1]}: {advice}")
    if not (error := _ERROR.search(log)):
        return Unsupported("\n".join(log.splitlines()[:_MOST_LOG_LINES]))
    places = [error, *_REQUIRED_FROM.finditer(log, 0, error.start())]
    place = next((each for each in places if not each[1].startswith(str(_INCLUDE))), error)
    cause = f"the program does not compile: {error[3]}"
    if name := _NOT_IN_API.match(error[3]):
        cause = f"veclane does not support {name[3] or f'{name[2]}::{name[1]}'}"
    return Unsupported.at(Origin("", place[1], int(place[2])), cause)
