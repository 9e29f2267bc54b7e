"""Child processes that never outlive their parent."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from . import cache
from .disk import require_space, temporary_root
from .errors import ProcessError

Arguments = Sequence[str | Path]

_LOG_LINES = 30


@contextmanager
def spawn(arguments: Arguments, **options: Any) -> Iterator["subprocess.Popen[Any]"]:
    """Start a process. It and its descendants end with the block, or with this process.

    They share a process group with a guard, a shell that waits on a pipe from here. However
    this process ends, the pipe closes, and the guard kills the group.
    """
    guard_command = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
    with subprocess.Popen(guard_command, stdin=subprocess.PIPE, process_group=0) as guard:
        child = subprocess.Popen(arguments, process_group=guard.pid, **options)
        try:
            yield child
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(guard.pid, signal.SIGKILL)
            child.wait()


def tail(log: str) -> str:
    return "\n".join(log.strip().splitlines()[-_LOG_LINES:])


def call(
    arguments: Arguments,
    *,
    failure: str,
    error: type[Exception] = ProcessError,
    excerpt: Callable[[str], str] = tail,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run a process quietly and return its output, or raise ``failure`` with its ``excerpt``.

    If it failed for want of disk space, the error is an `OSError` that names the folder.
    """
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    try:
        # A thread reads, because a descendant may hold the pipe open until `spawn` kills it.
        with (
            ThreadPoolExecutor(1) as reader,
            spawn(arguments, cwd=cwd, env=env, **streams) as child,
        ):
            log = reader.submit(_read_all, child.stdout)
            status = child.wait()
    except OSError as cause:
        raise error(f"{failure}: {cause}") from None
    output = log.result()
    if status:
        _blame_full_disk(output, [temporary_root(), *filter(None, [cwd])])
        raise error(f"{failure}:\n{excerpt(output) or f'no output, and status {status}'}")
    return output


def _read_all(pipe: Any) -> str:
    with pipe:
        return pipe.read().decode(errors="replace")


def _blame_full_disk(output: str, folders: list[Path]) -> None:
    for folder in folders:
        require_space(folder)
    # A compiler removes what it could not finish, which makes room again.
    for code in (errno.ENOSPC, errno.EDQUOT):
        if os.strerror(code) in output:
            suspects = filter(Path.exists, [cache.root(), *reversed(folders)])
            one_a_disk = {folder.stat().st_dev: folder for folder in suspects}.values()
            fullest = min(one_a_disk, key=lambda folder: shutil.disk_usage(folder).free)
            raise OSError(code, os.strerror(code), str(fullest))


def python_path() -> dict[str, str]:
    """The setting with which a child Python imports what this one would."""
    return {"PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path)}


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
