"""Keeping a failed kernel, and the command line that opens its waves at the failure."""

import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

from veclane.io.command_line import options_for, own_command
from veclane.isa.config import Config
from veclane.kernel import Kernel
from veclane.toolchain import cache
from veclane.waves import gtkwave
from veclane.waves.dump import Dump
from veclane.waves.lane import Lane
from veclane.waves.views import write_views

from ..memory import Memory
from .message import Diagnosis

#: The oldest kernels are dropped beyond either of these.
_MOST_KEPT, _MOST_KEPT_BYTES = 200, 1 << 30
#: The waves of a failure this early start with the run. Later ones start this long before it.
_CYCLES_BEFORE = 5000
_CYCLES_AFTER = 500


def run_options(
    backend: str, config: Config, memory: Memory, verilog: Sequence[Path], *, check: bool
) -> list[str]:
    """The options of ``veclane run`` that repeat a run, cycle for cycle."""
    usual, fields = asdict(Memory()), asdict(memory)
    if memory.file:
        fields["dram"] = memory.file.absolute()
    return [
        f"--backend={backend}",
        *options_for(config),
        *(f"--{k.replace('_', '-')}={value}" for k, value in fields.items() if value != usual[k]),
        *(f"--verilog={path.absolute()}" for path in verilog),
        *([] if check else ["--no-check"]),
    ]


def replay_hint(
    diagnosis: Diagnosis,
    kernel: Kernel,
    options: list[str],
    waves: Path | None = None,
    window: tuple[int, int] | None = None,
) -> str:
    """Keep the kernel, and return the lines that tell how to see the failure in waves.

    The command line opens the run's own ``waves`` if their ``window`` has the cycle. Otherwise it
    first runs the kept kernel with ``options``, which fails again.
    """
    cycle = diagnosis.cycle
    if cycle is not None and cycle > _CYCLES_BEFORE:
        options = [*options, f"--window={cycle - _CYCLES_BEFORE}:{cycle + _CYCLES_AFTER}"]
    try:
        kept = _keep(kernel, options)
    except (OSError, ValueError) as error:
        return f"The kernel could not be kept: {error}"
    dump = kept.with_suffix(".fst")
    run = shlex.join([*own_command(), "run", str(kept), *options, f"--waves={dump}"])
    line = f"{run}; {gtkwave.command_line(dump)}"

    first, last = window or (0, float("inf"))
    is_in_window = cycle is None or first <= cycle <= last
    if waves and is_in_window and focus_views(diagnosis, waves):
        line = gtkwave.command_line(waves)
    return f"To open the waves{'' if cycle is None else f' at cycle {cycle}'}:\n  {line}"


def focus_views(diagnosis: Diagnosis, waves: Path) -> bool:
    """Have the viewers open at the failure. What a failed simulator leaves may not reach it."""
    if not waves.is_file():
        return False
    number, commands = diagnosis.command, diagnosis.program.commands
    unit = None if number is None else commands[number].head.opcode.unit
    try:
        lane = Lane(Dump(waves))
        write_views(lane, waves, focus=diagnosis.cycle, unit=unit, signal=diagnosis.signal)
    except ValueError:
        return False
    return True


def _failures() -> Path:
    return cache.folder("failures")


def _keep(kernel: Kernel, options: list[str]) -> Path:
    """The same failure is kept in the same place, however often it happens."""
    failures = _failures()
    with TemporaryDirectory(dir=failures.parent) as temporary:
        kernel.save(fresh := Path(temporary, "kernel.vlk"))
        with fresh.open("rb") as file:
            folder = failures / cache.digest(file_digest(file, "sha256").digest(), options)[:12]
        folder.mkdir(exist_ok=True)
        kept = fresh.replace(folder / fresh.name)
    _drop_oldest(failures, keep=folder)
    return kept


def _drop_oldest(failures: Path, *, keep: Path) -> None:
    # Another process may be dropping the same folders.
    with suppress(OSError):
        others = [folder for folder in failures.iterdir() if folder != keep]
        others.sort(key=lambda folder: folder.stat().st_mtime, reverse=True)
        size = 0
        for count, folder in enumerate(others, 2):
            size += sum(file.stat().st_size for file in folder.glob("*"))
            if count > _MOST_KEPT or size > _MOST_KEPT_BYTES:
                shutil.rmtree(folder)
