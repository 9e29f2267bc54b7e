"""Keeping the wave reader in a process of its own.

On a damaged file it prints by itself, on both streams, and may abort the process.
"""

import multiprocessing
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from .salvage import UnreadableDump

T = TypeVar("T")


def isolated(read: Callable[[], T], dump: Path) -> T:
    """What ``read`` returns or raises, in a child that prints nothing."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def serve() -> None:
        receiver.close()
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        try:
            sender.send((read(), None))
        except Exception as error:
            sender.send((None, error))

    child = context.Process(target=serve)
    child.start()
    sender.close()
    try:
        result, error = receiver.recv()
    except EOFError:
        raise UnreadableDump(f"{dump} is damaged, or too large for the memory") from None
    finally:
        receiver.close()
        child.kill()
        child.join()
    if error:
        raise error
    return result
