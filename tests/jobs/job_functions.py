"""Jobs for `test_jobs`, which its workers import."""

import errno
import os
import signal
import tempfile
import time
from pathlib import Path


def multiply(factor, job):
    if job == "raise":
        raise KeyError("no such thing")
    if job == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if job == "fill":
        raise OSError(errno.ENOSPC, "No space left on device", "/scratch")
    return factor * job


def die_once(folder, job):
    if not (marker := Path(folder) / str(job)).exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return job


def litter_and_die(*_):
    tempfile.mkdtemp()
    os.kill(os.getpid(), signal.SIGKILL)


def linger(_, seconds):
    time.sleep(seconds)
    return os.getpid()


def sockets(*_):
    """The network sockets of this process and of its parent."""
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6", "udp", "udp6")]
    rows = [row for table in tables if table.exists() for row in table.read_text().splitlines()[1:]]
    network = {f"socket:[{row.split()[9]}]" for row in rows}
    files = [fd for pid in (os.getpid(), os.getppid()) for fd in Path(f"/proc/{pid}/fd").iterdir()]
    return {fd.resolve().name for fd in files} & network
