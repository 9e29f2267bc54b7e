"""The cocotb tests of the whole lane. Each module of this package is searched for them."""

from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import Any

import cocotb

#: The scenarios' names in each module that has been imported.
NAMES: defaultdict[str, list[str]] = defaultdict(list)


def scenario(body: Callable[[Any], Coroutine[Any, Any, None]]) -> object:
    """A cocotb test that the bench can name. The bench's watchdog ends one that hangs."""
    NAMES[body.__module__].append(body.__name__)
    return cocotb.test()(body)
