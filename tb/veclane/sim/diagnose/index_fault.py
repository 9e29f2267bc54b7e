"""Naming the index that an INDEX_RANGE fault is about, in the terms of the user's call."""

import numpy as np

from veclane.isa.command import Command, MemoryBody
from veclane.isa.footprint import element_count, shape_of
from veclane.isa.ops import Opcode, Unit
from veclane.isa.program import FaultRecord, Image, Program

from ..check import describe_origin


def describe_index_fault(program: Program, fault: FaultRecord, image: Image) -> str:
    """The lane gives the index's position in its tile. ``image`` is the state at the fault."""
    command, origin = program.commands[fault.command], program.origins[fault.command]
    head, body, position = command.head, command.body, fault.address
    assert isinstance(body, MemoryBody) and position is not None
    dtype, size = head.aux_dtype.numpy, head.aux_dtype.itemsize
    data = image.ub[head.aux + position * size :][:size]
    place = f", at position {position} of the command's index,"

    load = _last_load(program, fault.command)
    if origin.indices and load and position * size < element_count(load) * load.head.dtype.itemsize:
        address = _gm_address(load, position * size)
        coordinates = list(origin.indices.position(address))
        place = f", at position {coordinates} of {origin.indices.name}," if coordinates else ""
        # The reader may have gone on to load the next indices over its own.
        if head.opcode.unit is Unit.READER:
            data = image.gm.read(address, size).tobytes()
    index = f"index {np.frombuffer(data, dtype)[0]}" if len(data) == size else "the index"
    return (
        f"INDEX_RANGE in {describe_origin(origin)} (command {fault.command}): "
        f"{index}{place} is out of range for an axis of length {body.boundary}"
    )


def _last_load(program: Program, number: int) -> Command | None:
    """The command that brought the indices of command ``number`` into UB."""
    aux = program.commands[number].head.aux
    earlier = reversed(program.commands[:number])
    return next((c for c in earlier if c.head.opcode is Opcode.LOAD and c.head.dst == aux), None)


def _gm_address(load: Command, byte: int) -> int:
    """Where that byte of the tile came from. A load may move several indices as one element."""
    assert isinstance(load.body, MemoryBody)
    position, within = divmod(byte, load.head.dtype.itemsize)
    coordinates = np.unravel_index(position, shape_of(load))
    offset = sum(int(at) * axis.stride for at, axis in zip(coordinates, load.axes, strict=True))
    return load.body.pointer + offset * load.head.dtype.itemsize + within
