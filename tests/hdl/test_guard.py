"""What the write guard does with beats that no sound lane gives it."""

from amaranth.sim import Simulator

from veclane.hdl.memory.guard import WriteGuard
from veclane.isa.config import Config
from veclane.isa.faults import Fault

#: Lines 2 to 5, without the first three bytes and the last two.
ALLOCATION = {"start": 19, "end": 46}
END = {"end": 1}


def beat(line, strobe, length=0, first=True):
    return {"line": line, "strobe": strobe, "burst": {"first": first, "len": length}}


def guarded(*beats):
    """Each beat that leaves as (line, strobe, len), and each end as its fault."""
    guard, given = WriteGuard(Config(bus_bytes=8, commands_in_flight=2)), []

    async def send(ctx, port, payloads):
        for payload in payloads:
            ctx.set(port.p, payload)
            ctx.set(port.valid, 1)
            await ctx.tick().until(port.ready)
            ctx.set(port.valid, 0)
            if port is guard.i and "end" not in payload:
                assert ctx.get(port.ready), "the combiner moves only while the guard is ready"

    async def drive(ctx):
        ctx.set(guard.o.ready, 1)
        await send(ctx, guard.allocations, [ALLOCATION] * sum("end" in each for each in beats))
        await send(ctx, guard.i, beats)
        await ctx.tick().repeat(2)

    async def watch(ctx):
        async for _, _, valid, out in ctx.tick().sample(guard.o.valid, guard.o.p):
            if valid:
                given.append(out.fault if out.end else (out.line, out.strobe, out.burst.len))

    simulator = Simulator(guard)
    simulator.add_clock(1e-8)
    simulator.add_testbench(drive)
    simulator.add_process(watch)
    simulator.run()
    return given


def test_the_whole_allocation_passes():
    burst = [beat(2, 0xF8, 3), beat(3, 0xFF, 2, 0), beat(4, 0xFF, 1, 0), beat(5, 0x3F, 0, 0)]
    expected = [(2, 0xF8, 3), (3, 0xFF, 2), (4, 0xFF, 1), (5, 0x3F, 0), Fault.NONE]
    assert guarded(*burst, END) == expected


def test_a_beat_outside_it_is_blanked_and_fails_only_its_command():
    for line, strobe in (1, 0x80), (2, 0x0C), (5, 0x60), (6, 0x01):
        given = guarded(beat(line, strobe), beat(3, 1), END, beat(3, 2), END)
        assert given == [(line, 0, 0), (3, 1, 0), Fault.BUS_WRITE, (3, 2, 0), Fault.NONE]


def test_an_earlier_fault_is_kept():
    assert guarded(beat(9, 1), END | {"fault": Fault.GM_RANGE}) == [(9, 0, 0), Fault.GM_RANGE]


def test_a_burst_that_is_cut_short_is_padded():
    assert guarded(beat(3, 1, 2), END) == [(3, 1, 2), (4, 0, 1), (5, 0, 0), Fault.BUS_WRITE]
    given = guarded(beat(3, 1, 1), beat(3, 2), END)
    assert given == [(3, 1, 1), (4, 0, 0), (3, 2, 0), Fault.BUS_WRITE]
