"""Keeping a failed kernel, and the line that opens its waves at a cycle."""

import os
import shlex
import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from veclane.io.command_line import options_for, own_command
from veclane.kernel import Kernel
from veclane.toolchain import cache

from ..memory import Memory
from ..rig import Rig

#: The oldest kernels are dropped beyond either of these.
_MOST_KEPT, _MOST_KEPT_BYTES = 200, 1 << 30
#: The waves of a failure this early start with the run. Later ones start this long before it.
_CYCLES_BEFORE = 5000
_CYCLES_AFTER = 500
#: A kernel file ends in a checksum of itself.
_TAIL_BYTES = 64


def replay_line(kernel: Kernel, rig: Rig, cycle: int | None, *, check: bool) -> str:
    """Keep the kernel. The line runs it again with waves, which fails again, and opens those."""
    options = [f"--backend={rig.backend}", *options_for(rig.config)]
    usual = asdict(Memory())
    options += [f"--{key}={each}" for key, each in asdict(rig.memory).items() if each != usual[key]]
    options += [f"--verilog={rig.verilog.absolute()}"] if rig.verilog else []
    options += [] if check else ["--no-check"]
    if cycle is not None and cycle > _CYCLES_BEFORE:
        options.append(f"--window={cycle - _CYCLES_BEFORE}:{cycle + _CYCLES_AFTER}")
    saved = _keep(kernel, options)
    waves = saved.with_suffix(".fst")
    run = shlex.join([*own_command(), "run", str(saved), *options, f"--waves={waves}"])
    return f"{run}; {viewer_line(waves)}"


def viewer_line(waves: Path) -> str:
    return shlex.join(["gtkwave", str(waves.absolute().with_suffix(".gtkw"))])


def _failures() -> Path:
    return cache.folder("failures")


def _keep(kernel: Kernel, options: list[str]) -> Path:
    """The same failure is kept in the same place, however often it happens."""
    failures = _failures()
    with cache.scratch() as scratch:
        kernel.save(fresh := scratch / "kernel.vlk")
        with fresh.open("rb") as file:
            file.seek(-_TAIL_BYTES, os.SEEK_END)
            folder = failures / cache.digest(file.read(), options)[:12]
        folder.mkdir(exist_ok=True)
        if not (folder / fresh.name).exists():
            Path(shutil.move(fresh, folder / scratch.name)).replace(folder / fresh.name)
    os.utime(folder)
    _drop_oldest(failures, keep=folder)
    return folder / fresh.name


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
