"""The cocotb tests of the whole lane. Each module of this package is searched for them."""

from collections.abc import Callable, Coroutine
from typing import Any

import cocotb


def scenario(body: Callable[[Any], Coroutine[Any, Any, None]]) -> object:
    """A cocotb test. It usually begins with `Scoreboard.start`, which ends it if it hangs."""
    return cocotb.test()(body)
