"""Keeping the wave reader in a process of its own.

On a damaged file it prints by itself, on both streams, and may abort the process.
"""

import multiprocessing
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from veclane.toolchain.disk import scratch

from .dump import Dump
from .lane import Lane

T = TypeVar("T")


def read_lane(dump: Path, scope: str | None, read: Callable[[Lane], T]) -> T:
    """What ``read`` returns or raises, in a child that prints nothing and leaves no files."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def serve(folder: Path) -> None:
        receiver.close()
        tempfile.tempdir = str(folder)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        try:
            sender.send((read(Lane(Dump(dump), scope)), None))
        except Exception as error:
            sender.send((None, error))

    with scratch() as folder, receiver:
        child = context.Process(target=serve, args=[folder])
        child.start()
        sender.close()
        try:
            result, error = receiver.recv()
        except EOFError:
            raise ValueError(f"{dump} is damaged, or too large for the memory") from None
        finally:
            child.kill()
            child.join()
    if error:
        raise error
    return result
