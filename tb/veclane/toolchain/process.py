"""Child processes that never outlive their parent."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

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


def call(
    arguments: Arguments,
    *,
    failure: str,
    error: type[Exception] = ProcessError,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run a process quietly and return its output, or raise ``failure`` with the output's end."""
    with tempfile.TemporaryFile() as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        try:
            with spawn(arguments, cwd=cwd, env=env, **streams) as child:
                status = child.wait()
        except OSError as cause:
            raise error(f"{failure}: {cause}") from None
        log.seek(0)
        output = log.read().decode(errors="replace")
    if status:
        raise error(f"{failure}:\n{tail(output) or f'no output, and status {status}'}")
    return output


def tail(log: str) -> str:
    return "\n".join(log.strip().splitlines()[-_LOG_LINES:])


def python_path() -> dict[str, str]:
    """The setting with which a child Python imports what this one would."""
    return {"PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path)}
