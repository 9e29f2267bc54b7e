"""A decorator with which Triton for Ascend shortens a launch. The lane needs none."""

from collections.abc import Callable
from typing import Any


def libentry() -> Callable[[Any], Any]:
    return lambda kernel: kernel
