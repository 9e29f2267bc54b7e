"""Stopping on SIGTERM and SIGHUP as on Ctrl-C: by unwinding, so that every clean-up runs."""

import math
import os
import signal
import time

#: One stop often brings several signals. For this long, the later ones do not cut it short.
CLEANUP_SECONDS = 5


class Interrupted(KeyboardInterrupt):
    """A signal asked this process to stop."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.signal = signal.Signals(number)


def interrupt_on_signals() -> None:
    """Have SIGINT, SIGTERM and SIGHUP raise `Interrupted`, unless ignored, as under ``nohup``."""
    terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]
    raised_at = -math.inf

    def interrupt(number: int, _frame: object) -> None:
        nonlocal raised_at
        for descriptor in terminals:
            if not os.isatty(descriptor):  # It was closed, and any write to it would fail.
                discard_output(descriptor)
        if time.monotonic() > raised_at + CLEANUP_SECONDS:
            raised_at = time.monotonic()
            raise Interrupted(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def discard_output(descriptor: int) -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
