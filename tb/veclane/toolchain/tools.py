"""Finding Icarus, Verilator and Yosys: on PATH if new enough, else from conda-forge."""

import os
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache as memoize
from pathlib import Path
from typing import Literal

from filelock import FileLock

from . import cache, process
from .errors import ProcessError, ToolError

NO_INSTALL_SETTING = "VECLANE_NO_INSTALL"
CHANNEL_SETTING = "VECLANE_CONDA_CHANNEL"


@dataclass(frozen=True)
class _Need:
    program: str
    """The name of both the program and its conda package."""
    version_flag: str
    minimum: str
    extra_packages: tuple[str, ...] = ()


_NEEDS = {
    "icarus": _Need("iverilog", "-V", "11.0"),
    # The oldest that cocotb 2 supports. Its FST writer is compiled against the two libraries.
    "verilator": _Need("verilator", "--version", "5.036", ("zlib", "lz4-c")),
    # The oldest that Amaranth 0.5 supports.
    "yosys": _Need("yosys", "-V", "0.40"),
}


@dataclass(frozen=True)
class Tool:
    """A program that is ready to run, in its `environment`."""

    name: str
    version: str
    path: Path
    source: Literal["PATH", "conda-forge"]

    @property
    def prefix(self) -> Path:
        """The folder that holds the tool's ``bin``, ``include`` and ``lib``."""
        return self.path.parent.parent

    def environment(self) -> dict[str, str]:
        # Last, because a conda environment brings a Python of its own.
        search = os.pathsep.join([os.environ.get("PATH", os.defpath), str(self.path.parent)])
        settings = {**os.environ, "PATH": search}
        if self.name == "verilator" and self.source == "conda-forge":
            # Left alone, its wrapper would look through the link that `_plain_alias` makes.
            settings["VERILATOR_ROOT"] = str(self.prefix / "share" / "verilator")
            settings["VERILATOR_BIN"] = str(self.path.with_name("verilator_bin"))
        return settings


@dataclass(frozen=True)
class Finding:
    """What `survey` knows of one tool."""

    name: str
    minimum: str
    tool: Tool | None
    problem: str | None
    """Why PATH does not provide the tool, if ``tool`` is None."""


def find(name: str) -> Tool:
    """The tool called ``icarus``, ``verilator`` or ``yosys``, installed first if need be."""
    if name not in _NEEDS:
        raise ValueError(f"unknown tool {name!r}: choose from {', '.join(_NEEDS)}")
    found = _on_path(name)
    return found if isinstance(found, Tool) else from_conda(name, because=found)


def survey() -> list[Finding]:
    """What `find` would use for each tool. Nothing is installed."""
    findings = []
    for name, need in _NEEDS.items():
        found = _on_path(name)
        tool = found if isinstance(found, Tool) else _installed(name)
        findings.append(Finding(name, need.minimum, tool, None if tool else str(found)))
    return findings


def is_on(setting: str) -> bool:
    """Whether a switch in the environment is on."""
    return os.environ.get(setting, "").strip().lower() not in ("", "0", "false", "no", "off")


def may_install() -> bool:
    return not is_on(NO_INSTALL_SETTING)


def from_conda(name: str, *, because: str) -> Tool:
    """The cache's own copy of a tool, installed first if need be."""
    if tool := _installed(name):
        return tool
    need = _NEEDS[name]
    advice = f"Put {need.program} {need.minimum} or later on PATH"
    if not may_install():
        raise ToolError(f"{because}. {advice}, or unset {NO_INSTALL_SETTING} to have it installed.")
    with FileLock(cache.folder("tools") / f"{name}.lock"):
        if _installed(name) is None:
            print(
                f"veclane: {because}; installing it from conda-forge into {_home(name)} "
                f"({NO_INSTALL_SETTING}=1 turns this off)",
                file=sys.stderr,
                flush=True,
            )
            try:
                _install(name)
            except ProcessError as error:
                raise ToolError(f"{error}\n{advice}, or try again when online.") from None
    if tool := _installed(name):
        return tool
    raise ToolError(f"the {need.program} in {_home(name)} does not run. {advice}.")


def _on_path(name: str) -> Tool | str:
    """The first good copy on PATH, or else the reason that there is none."""
    need = _NEEDS[name]
    problems = []
    for folder in os.get_exec_path():
        if found := shutil.which(need.program, path=folder):
            path = Path(found).resolve()
            # Links are followed to find the tool's other programs, unless they lead to a shim.
            path = path if path.name == need.program else Path(found).absolute()
            version = _version(Tool(name, "", path, "PATH"))
            if version is None:
                problems.append(f"{found} does not run")
            elif _numbers(version) < _numbers(need.minimum):
                problems.append(f"{found} is version {version}, older than {need.minimum}")
            else:
                return Tool(name, version, path, "PATH")
    return problems[0] if problems else f"{need.program} is not on PATH"


def _version(tool: Tool) -> str | None:
    try:
        return _ask_version(tool, tool.path.stat().st_mtime_ns)
    except (OSError, ProcessError):
        return None


@memoize
def _ask_version(tool: Tool, _modified: int) -> str | None:
    command = [tool.path, _NEEDS[tool.name].version_flag]
    output = process.call(command, failure="no version", env=tool.environment())
    match = re.search(r"^(?:Icarus Verilog version|Verilator|Yosys) (\d+\.\d+)", output, re.M)
    return match[1] if match else None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _home(name: str) -> Path:
    return cache.root() / "tools" / name


def _receipt(name: str) -> Path:
    """Written last. It says what was installed, and for where: packages cannot be moved."""
    return _home(name) / f"installed-{cache.digest(_NEEDS[name], str(_home(name)))}"


def _installed(name: str) -> Tool | None:
    if not _receipt(name).exists():
        return None
    path = _plain_alias(_home(name)) / "bin" / _NEEDS[name].program
    version = _version(Tool(name, "", path, "conda-forge"))
    return Tool(name, version, path, "conda-forge") if version else None


def _install(name: str) -> None:
    need, home = _NEEDS[name], _home(name)
    downloads = home.with_suffix(".downloads")
    _receipt(name).unlink(missing_ok=True)
    for leftover in (home, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    home.mkdir()
    channel = os.environ.get(CHANNEL_SETTING) or "conda-forge"
    packages = [f"{need.program}>={need.minimum}", *need.extra_packages]
    installer = [sys.executable, "-P", Path(__file__).with_name("conda.py")]
    try:
        process.call(
            [*installer, channel, _plain_alias(home), downloads, *packages],
            failure=f"could not install {need.program} from {channel}",
            env={**os.environ, **process.python_path()},
        )
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    _receipt(name).touch()


def _plain_alias(home: Path) -> Path:
    """Another name for ``home``, as neither simulator runs from a path with a space in it."""
    if cache.is_plain(home):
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
