"""Which simulated lane a launch runs on."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from veclane.launch import Device

_devices: list[Device] = []


def device(**options: Any) -> AbstractContextManager[Device]:
    """Run the block's launches with these arguments of `veclane.sim.run`, and record each.

    Inside another block, or under ``veclane triton``, the defaults are that one's arguments.
    """
    return running_on(_devices[-1].nested(**options) if _devices else Device(**options))


@contextmanager
def running_on(lane: Device) -> Iterator[Device]:
    _devices.append(lane)
    try:
        yield lane
    finally:
        _devices.remove(lane)


def current_device() -> Device:
    return _devices[-1] if _devices else Device()
