import numpy as np
import pytest

from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import Origin
from veclane.isa.types import DType
from veclane.launch import CommandStream, Device
from veclane.sim import Config, LaneFault, Memory, Mismatch

HERE = Origin("read", __file__, 1)
TINY = Config.preset("tiny")


def store(tensor, position, value):
    head = Head(
        opcode=Opcode.STORE, dtype=DType.INT32, rank=1, src0_kind=Source.IMMEDIATE, src0=value
    )
    body = MemoryBody(
        pointer=tensor.address + 4 * position,
        allocation_start=tensor.allocation.start,
        allocation_end=tensor.allocation.stop,
    )
    return Command(head, body, (Axis(size=1, stride=1, end=1),))


def follow_links(device, steps):
    stream = CommandStream(device, "follow")
    links, position = stream.gm(np.int32([3, 0, 1, 2, 0])), 0
    for _ in range(steps):
        position = int(stream.load_gm_scalar(links.address + 4 * position, DType.INT32, HERE))
    stream.emit(store(links, 4, position), HERE)
    return stream, links


def test_each_scalar_load_costs_a_memory_latency():
    device = Device(config=TINY, memory=Memory(latency=100))
    stream, links = follow_links(device, 6)
    assert stream.run()[links][4] == 2
    [launch] = device.launches
    assert (launch.kernel, launch.commands, launch.scalar_loads) == ("follow", 13, 6)
    assert 7 * 100 < launch.cycles < 7 * 200


def test_the_log_grows():
    stream, links = follow_links(Device(backend="model"), 521)
    assert stream.run()[links][4] == 3


def test_a_scalar_that_the_lane_did_not_have_is_a_mismatch():
    stream, links = follow_links(Device(backend="model"), 1)
    stream.model().state.gm.write(np.uint64([links.address]), np.uint32([9]))
    assert stream.load_gm_scalar(links.address, DType.INT32, HERE) == 9
    with pytest.raises(Mismatch, match=r"test_stream.py:1 loaded another scalar"):
        stream.run()


def test_a_fault_before_a_scalar_load_is_reported():
    stream, links = follow_links(Device(backend="model"), 0)
    stream.emit(store(links, 5, 0), HERE)
    with pytest.raises(LaneFault, match="GM_RANGE in read"):
        stream.load_gm_scalar(links.address, DType.INT32, HERE)
