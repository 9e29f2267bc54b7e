"""Finding Icarus, Verilator, Yosys and GCC: on PATH if new enough, else from conda-forge."""

import os
import re
import shutil
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache as memoize
from pathlib import Path
from typing import Literal

from filelock import FileLock

from . import cache, disk, process
from .errors import ProcessError, ToolError

NO_INSTALL_SETTING = "VECLANE_NO_INSTALL"
CHANNEL_SETTING = "VECLANE_CONDA_CHANNEL"

Source = Literal["PATH", "conda-forge"]


@dataclass(frozen=True)
class _Need:
    program: str
    version_flag: str
    minimum: str
    extra_packages: tuple[str, ...] = ()
    package: str = ""
    """The name of its conda package, if that is not the program's."""


_NEEDS = {
    "icarus": _Need("iverilog", "-V", "11.0"),
    # The oldest that cocotb 2 supports. Its FST writer is compiled against the two libraries.
    "verilator": _Need("verilator", "--version", "5.036", ("zlib", "lz4-c")),
    # The oldest that Amaranth 0.5 supports.
    "yosys": _Need("yosys", "-V", "0.40"),
    # The oldest whose C++17 is complete.
    "g++": _Need("g++", "-dumpfullversion", "9.1", ("binutils",), package="gxx"),
}
_VERSION = re.compile(r"^(?:Icarus Verilog version |Verilator |Yosys |\A)(\d+\.\d+)", re.MULTILINE)
#: A receipt is named by a digest of this text. Any change to it installs every user's tools again.
_RECEIPT = (
    "_Need(program={need.program!r}, version_flag={need.version_flag!r}, "
    "minimum={need.minimum!r}, extra_packages={need.extra_packages!r})"
)


@dataclass(frozen=True)
class Tool:
    """A program that is ready to run, in its `environment`."""

    name: str
    version: str
    path: Path
    source: Source

    @property
    def prefix(self) -> Path:
        """The folder that holds the tool's ``bin``, ``include`` and ``lib``."""
        return self.path.parent.parent

    def environment(self) -> dict[str, str]:
        # Last, because a conda environment brings a Python of its own.
        search = os.pathsep.join([os.environ.get("PATH", os.defpath), str(self.path.parent)])
        # Icarus does not even start if one of the three names a folder that it cannot use.
        settings = {key: value for key, value in os.environ.items() if key not in ("TMP", "TEMP")}
        settings |= {"PATH": search, "TMPDIR": str(disk.temporary_root())}
        if self.name == "verilator" and self.source == "conda-forge":
            # Left alone, its wrapper would look through the link that `_plain_alias` makes.
            settings["VERILATOR_ROOT"] = str(self.prefix / "share" / "verilator")
            settings["VERILATOR_BIN"] = str(self.path.with_name("verilator_bin"))
        return settings


def find(name: str) -> Tool:
    """The tool ``icarus``, ``verilator``, ``yosys`` or ``g++``, installed first if need be."""
    found = _on_path(name)
    return found if isinstance(found, Tool) else from_conda(name, because=found)


def survey() -> dict[str, Tool | str]:
    """What `find` would use for each tool, or why there is none. Nothing is installed."""
    return {
        name: found if isinstance(found := _on_path(name), Tool) else _installed(name) or found
        for name in _NEEDS
    }


def run_yosys(script: str, folder: Path, *, failure: str) -> None:
    """Run a script, of any number of lines, in ``folder``."""
    yosys = find("yosys")
    command = [yosys.path, "-q", "-p", script.strip().replace("\n", "; ")]
    process.call(command, failure=failure, cwd=folder, env=yosys.environment())


def advice(name: str) -> str:
    return f"Put {_NEEDS[name].program} {_NEEDS[name].minimum} or later on PATH"


def is_on(setting: str) -> bool:
    """Whether a switch in the environment is on."""
    return os.environ.get(setting, "").strip().lower() not in ("", "0", "false", "no", "off")


def may_install() -> bool:
    return not is_on(NO_INSTALL_SETTING)


def from_conda(name: str, *, because: str) -> Tool:
    """The cache's own copy of a tool, installed first if need be."""
    if isinstance(found := _installed(name), Tool):
        return found
    if not may_install():
        or_else = f"or unset {NO_INSTALL_SETTING} to have it installed"
        raise ToolError(f"{found or because}. {advice(name)}, {or_else}.")
    with FileLock(cache.folder("tools") / f"{name}.lock"):
        if isinstance(found := _installed(name), Tool):
            return found
        home = (cache.root() / "tools" / name).resolve()
        print(
            f"veclane: {found or because}; installing it from conda-forge into {home} "
            f"({NO_INSTALL_SETTING}=1 turns this off)",
            file=sys.stderr,
            flush=True,
        )
        try:
            return _install(name, home)
        except ProcessError as error:
            raise ToolError(f"{error}\n{advice(name)}, or try again when online.") from None


def _on_path(name: str) -> Tool | str:
    """The first good copy on PATH, or else the reason that there is none."""
    program, problems = _NEEDS[name].program, []
    for folder in os.get_exec_path():
        if found := shutil.which(program, path=folder):
            path = Path(found).resolve()
            # Links are followed to find the tool's other programs, unless they lead to a shim.
            path = path if path.name == program else Path(found).absolute()
            if isinstance(tool := _probe(name, path, "PATH"), Tool):
                return tool
            problems.append(tool)
    return problems[0] if problems else f"{program} is not on PATH"


def _installed(name: str) -> Tool | str | None:
    """The cache's copy, or what is wrong with it, or None if there is none."""
    given = cache.root() / "tools" / name
    # If the cache was moved and a link left in its place, the copy works by its old path only.
    for home in (given.resolve(), given):
        if _receipt(name, home).exists():
            return _probe_home(name, home)
    return None


def _receipt(name: str, home: Path) -> Path:
    """Written last. It says what was installed, and for where: packages cannot be moved."""
    text = _RECEIPT.format(need=_NEEDS[name])
    return home / f"installed-{cache.digest(text.encode(), str(home))}"


def _probe_home(name: str, home: Path) -> Tool | str:
    return _probe(name, _plain_alias(home) / "bin" / _NEEDS[name].program, "conda-forge")


def _probe(name: str, path: Path, source: Source) -> Tool | str:
    """The tool at ``path``, or the reason that it cannot be used."""
    try:
        version = _version(Tool(name, "", path, source), path.exists() and path.stat().st_ctime_ns)
    except ProcessError as error:
        return str(error)
    if _numbers(version) < _numbers(minimum := _NEEDS[name].minimum):
        return f"{path} is version {version}, older than {minimum}"
    return Tool(name, version, path, source)


@memoize
def _version(tool: Tool, _changed: int) -> str:
    command, failure = [tool.path, _NEEDS[tool.name].version_flag], f"{tool.path} does not run"
    output = process.call(command, failure=failure, env=tool.environment())
    if match := _VERSION.search(output):
        return match[1]
    raise ProcessError(f"{tool.path} does not give its version:\n{process.tail(output)}")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _install(name: str, home: Path) -> Tool:
    """Download beside ``home``, whose present copy stays unless the new one runs in its place."""
    need, work = _NEEDS[name], home.with_name(f"{home.name}.partial")
    new, old = work / "new", work / "old"
    channel = os.environ.get(CHANNEL_SETTING) or "conda-forge"
    packages = [f"{need.package or need.program}>={need.minimum}", *need.extra_packages]
    installer = [sys.executable, "-P", Path(__file__).with_name("conda.py")]
    shutil.rmtree(work, ignore_errors=True)
    new.mkdir(parents=True)
    try:
        with disk.checked_space(home.parent):
            process.call(
                [*installer, channel, new, _plain_alias(home), work, *packages],
                failure=f"could not install {need.program} from {channel}",
                env={**os.environ, **process.python_path()},
            )
        with ExitStack() as rollback:
            for source, target in ((home, old), (new, home)):
                if source.exists():
                    source.rename(target)
                    rollback.callback(target.rename, source)
            if not isinstance(tool := _probe_home(name, home), Tool):
                raise ToolError(f"the {need.program} from {channel} was not kept: {tool}")
            _receipt(name, home).touch()
            rollback.pop_all()
        return tool
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _plain_alias(home: Path) -> Path:
    """Another name for ``home``, as neither simulator runs from a path with a space in it."""
    if disk.is_plain(home):
        return home
    links = Path(f"/tmp/veclane-links-{os.getuid()}")
    links.mkdir(mode=0o700, exist_ok=True)
    if (status := links.lstat()).st_uid != os.getuid() or status.st_mode & 0o077:
        raise ToolError(
            f"{links} is not private to this user: set {cache.CACHE_SETTING} to a folder "
            "with no space or special character in its path"
        )
    alias = links / cache.digest(str(home))
    with suppress(FileExistsError):
        alias.symlink_to(home)
    return alias
