"""Moving jobs through the three phases of the vector unit."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config, pipelines_commands
from veclane.isa.types import REPEAT_BLOCKS

from ..jobs import vector_job
from ..lib.logic import named
from ..lib.streams import Stream, fires
from .plan import decode, issue_port, plan_layout, register


class Sequencer(wiring.Component):
    """Starts each job on the blocks that ``fetch``, then those that ``execute``, then ``write``.

    A phase takes the next job once it is idle and has handed its own on. So a job's sources are
    read while earlier jobs run, unless the lane does not `pipelines_commands`. Jobs of one op
    follow each other through their datapath. Any other job, and any ``compress``, waits to execute
    until the last has been written.

    ``outside`` has the blocks of a repeat that the fetching job has found past the end of the
    buffer, and ``active`` those that the executing job uses. ``failing`` is of the writing job.
    """

    job: Stream
    fetch: Any
    execute: Any
    write: Any
    fetching: Signal
    executing: Signal
    writing: Signal
    outside: Signal
    active: Signal
    failing: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "job": In(stream.Signature(vector_job(config))),
                **dict.fromkeys(("fetch", "execute", "write"), Out(issue_port(config))),
                **dict.fromkeys(("fetching", "executing", "writing"), In(1)),
                "outside": In(REPEAT_BLOCKS),
                "active": In(REPEAT_BLOCKS),
                "failing": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, fetch, execute, write = self._config, self.fetch, self.execute, self.write
        overlaps = pipelines_commands(config)

        plan = decoded = register(plan_layout(config), "decoded")
        with m.If(fires(self.job)):
            fields = decode(m, config, self.job.p)
            m.d.sync += [decoded[name].eq(value) for name, value in fields.items()]
            repeats_op = self.job.p.opcode == decoded.job.opcode
            m.d.sync += decoded.follows.eq(repeats_op & ~fields["compresses"] & overlaps)
        for name, phase in ("fetch", fetch), ("execute", execute), ("write", write):
            m.d.comb += phase.upcoming.eq(plan)
            if overlaps:
                earlier, plan = plan, register(plan_layout(config), f"{name}_plan")
                with m.If(phase.start):
                    m.d.sync += plan.eq(earlier)
            m.d.comb += phase.plan.eq(plan)

        to_fetch = _pending(m, "to_fetch", fires(self.job), fetch.start)
        to_execute = _pending(m, "to_execute", fetch.start, execute.start)
        to_write = _pending(m, "to_write", execute.start, write.start)
        may_enter = fetch.plan.follows | ~self.writing
        m.d.comb += [
            self.job.ready.eq(~to_fetch & (overlaps | ~(to_execute | to_write | self.writing))),
            fetch.start.eq(to_fetch & ~to_execute & ~self.fetching),
            execute.start.eq(to_execute & ~to_write & ~self.executing & may_enter),
            write.start.eq(to_write & ~self.writing),
        ]

        # Each phase follows what the one before it finds, for as long as they have the same job.
        outside = register(REPEAT_BLOCKS, "executing_outside")
        with m.If(execute.start | ~to_execute):
            m.d.sync += outside.eq(self.outside)
        fails = named(m, "fails", (outside & self.active).any())
        with m.If(~self.writing):
            m.d.sync += self.failing.eq(write.start & fails)
        with m.Elif(~to_write):
            m.d.sync += self.failing.eq(fails)
        return m


def _pending(m: Module, name: str, arrives: Value, leaves: Value) -> Signal:
    """High from the cycle after a job ``arrives`` until it ``leaves``."""
    pending = Signal(name=name)
    m.d.sync += pending.eq(arrives | (pending & ~leaves))
    return pending
