"""What each process of the local executor runs."""

import os
import signal
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from veclane.toolchain.signals import CLEANUP_SECONDS, interrupt_on_signals

from .job import attempt


def serve(descriptor: int) -> None:
    """Answer each job on this socket with its value, or with an error that ends all jobs."""
    interrupt_on_signals()
    watcher = threading.Thread(target=_stop_with_parent, daemon=True)
    with suppress(KeyboardInterrupt), Connection(descriptor) as parent:
        watcher.start()
        with suppress(EOFError, ConnectionError):
            while True:
                request = parent.recv()
                try:
                    parent.send((attempt(*request), None))
                except Exception as error:
                    error.add_note(f"In the worker:\n{traceback.format_exc()}")
                    parent.send((None, error))
        watcher.join()


def _stop_with_parent() -> None:
    """Standard input closes when the parent is done with us, or dies. Then unwind, and exit."""
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(CLEANUP_SECONDS)
    os._exit(1)
