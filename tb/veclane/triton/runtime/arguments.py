"""The tensors of a launch: from the user's arrays into GM, and back."""

import sys
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

from veclane.isa.program import Origin
from veclane.isa.types import DType
from veclane.kernel import GmTensor, from_dlpack
from veclane.launch import CommandStream, Unsupported
from veclane.sim.result import Result

from ..lowering.values import Argument

#: No element is larger, so an allocation that keeps addresses modulo this keeps them aligned.
_WIDEST_ELEMENT = 8


class _Host(NamedTuple):
    name: str
    array: np.ndarray
    """What the kernel may reach."""
    pointer: int
    start: int
    end: int

    @property
    def bytes(self) -> np.ndarray:
        """From its lowest element to its highest, with any gaps between them."""
        if not self.array.size:
            return np.zeros(0, np.uint8)
        corner = tuple(slice(-1, None) if s < 0 else slice(1) for s in self.array.strides)
        lowest = as_strided(self.array[*corner, ...].view(f"u{self.array.itemsize}"), (1,), (0,))
        return as_strided(lowest.view(np.uint8), (self.end - self.start,), (1,))


def is_array(given: object) -> bool:
    return isinstance(given, np.ndarray) or hasattr(given, "__dlpack__") or _is_wrapper(given)


def _is_wrapper(given: object) -> bool:
    """Libraries pass such an object for a view that PyTorch lacks, as with a negative stride."""
    names = "data_ptr", "dtype", "shape", "stride", "untyped_storage"
    return not hasattr(given, "__dlpack__") and all(hasattr(given, name) for name in names)


def _storage(given: Any) -> np.ndarray:
    """All the elements of the memory that a PyTorch view is part of."""
    torch = sys.modules["torch"]
    return from_dlpack(torch.empty(0, dtype=given.dtype).set_(given.untyped_storage()))


def _unwrapped(given: Any) -> np.ndarray:
    flat = _storage(given)
    offset, strides = given.data_ptr() - flat.ctypes.data, given.stride()
    try:
        strides = [stride * flat.itemsize for stride in strides]
        return np.ndarray(given.shape, flat.dtype, flat.view(np.uint8), offset, strides)
    except ValueError:
        raise TypeError("its shape and strides reach outside its storage") from None


class Tensors:
    """Arrays whose memory overlaps share one allocation, as they would on a device."""

    def __init__(self, stream: CommandStream, arrays: Mapping[str, Any], origin: Origin) -> None:
        self.arguments: dict[str, Argument] = {}
        self._places: dict[str, tuple[_Host, GmTensor]] = {}
        hosts = [_host(name, given, origin) for name, given in arrays.items()]
        for group in _overlapping(hosts):
            self._allocate(stream, group)

    def write_back(self, result: Result, names: Collection[str]) -> None:
        """Give those arrays what the run left in GM."""
        for name, (host, place) in self._places.items():
            if name in names:
                host.bytes[:] = result[place]

    def _allocate(self, stream: CommandStream, group: list[_Host]) -> None:
        start = min(host.start for host in group)
        if len(group) == 1:
            data = group[0].bytes
        else:
            start -= start % _WIDEST_ELEMENT
            data = np.zeros(max(host.end for host in group) - start, np.uint8)
            for host in group:
                data[host.start - start : host.end - start] = host.bytes
        allocation = stream.gm(data)
        for host in group:
            place = allocation[host.start - start : host.end - start]
            address = place.address + (host.pointer - host.start) * bool(place.size)
            dtype, writable = DType.of(host.array.dtype), host.array.flags.writeable
            self.arguments[host.name] = Argument(host.name, dtype, address, place.extent, writable)
            self._places[host.name] = host, place


def _host(name: str, given: Any, origin: Origin) -> _Host:
    try:
        array = _unwrapped(given) if _is_wrapper(given) else from_dlpack(given)
        DType.of(array.dtype)
    except TypeError as error:
        kind = getattr(given, "dtype", type(given).__name__)
        raise Unsupported.at(origin, f"{name}, of {kind}, is not supported: {error}") from None
    if not array.flags.aligned:
        raise Unsupported.at(origin, f"the elements of {name} must be aligned to their size")
    pointer = array.ctypes.data
    # Libraries zero the stride of the axis that their kernel indexes, which hides its length.
    if array.size and hasattr(given, "untyped_storage") and 0 in given.stride():
        array = _storage(given)
    start, end = byte_bounds(array) if array.size else (0, 0)
    return _Host(name, array, pointer, start, end)


def _overlapping(hosts: list[_Host]) -> list[list[_Host]]:
    """In the order of the parameters, so that cycles do not depend on the host's addresses."""
    groups: list[list[_Host]] = []
    end = 0
    for host in sorted(hosts, key=lambda host: host.start):
        if host.start >= end:
            groups.append([])
        groups[-1].append(host)
        end = max(end, host.end)
    names = [host.name for host in hosts]
    return sorted(groups, key=lambda group: min(names.index(host.name) for host in group))
