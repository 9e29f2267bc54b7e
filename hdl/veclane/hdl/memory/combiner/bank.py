"""One bank of the write combiner: a slice of every line."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out, connect, flipped

from veclane.isa.config import Config, combined_lines

from ...lib.logic import lowest_one, merge_bytes, named, one_hot_choose
from ...lib.pipeline import Pipeline
from ...lib.ram import ForwardingRam, RamInitializer
from ...lib.streams import Fifo, Stage, Stream, chain, fires, link
from .. import layouts
from .placement import bank_bytes
from .reducer import Reducer

#: Tasks that may wait for a bank, which evens out the conflicts between lanes.
_TASKS = 8
#: Lines that may be on their way out of the banks.
MOST_EVICTIONS = 16


def slice_layout(config: Config) -> data.StructLayout:
    """A bank's share of a line."""
    return data.StructLayout({"word": 8 * bank_bytes(config), "strobe": bank_bytes(config)})


def task_layout(config: Config) -> data.StructLayout:
    """What an update asks of one bank. A lane's ``bytes`` are zero where they have no strobe."""
    set_bits = layouts.set_bits(combined_lines(config))

    def lane(earlier: int) -> data.StructLayout:
        return data.StructLayout(
            {
                "bytes": slice_layout(config),
                "set": set_bits,
                "same_set": earlier,  # a bit for each lower lane
                "same_place": earlier if config.arithmetic else 0,
            }
        )

    return data.StructLayout(
        {
            "served": config.lanes,
            "fresh": config.lanes,
            "actions": layouts.LINE_ACTIONS,
            "set": set_bits,
            "fill": 8 * bank_bytes(config) if config.arithmetic else 0,
            **{f"lane{n}": lane(n) for n in range(config.lanes)},
        }
    )


class Bank(Stage):
    """Carry out tasks in order, a row a cycle, and give out this bank's slice of each sent line.

    ``o`` must never be owed more than `MOST_EVICTIONS` slices, so the stages need not stall for it.

    While ``reduces``, an element joins what the row holds: ``old`` and ``new`` go to a `Reducer`,
    whose answer is ``reduced`` and ``keeps``. If that ``is_pipelined``, a row waits for its last
    result. These two settings change only while the bank ``is_idle``.

    Banks may share a reducer, so ``old`` and ``new`` are 0 when it is not in use. The bank ``asks``
    for it two cycles ahead, and waits if it ``yields``.
    """

    reduces: Signal
    is_pipelined: Signal
    old: Signal
    new: Signal
    reduced: Signal
    keeps: Signal
    asks: Signal
    yields: Signal
    is_idle: Signal

    def __init__(self, config: Config) -> None:
        self._config, bits = config, 8 * bank_bytes(config)
        super().__init__(
            task_layout(config),
            slice_layout(config),
            reduces=In(1),
            is_pipelined=In(1),
            old=Out(bits),
            new=Out(bits),
            reduced=In(bits),
            keeps=In(bank_bytes(config)),
            asks=Out(1),
            yields=In(1),
            is_idle=Out(1),
        )
        victim = bits if config.arithmetic else 0
        self._row = data.StructLayout({**slice_layout(config).members, "victim": victim})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.tasks = tasks = Fifo(self.i.p.shape(), depth=_TASKS)
        m.submodules.slices = slices = Fifo(self.o.p.shape(), depth=MOST_EVICTIONS)
        m.submodules.rows = rows = ForwardingRam(
            width=self._row.size, depth=combined_lines(self._config)
        )
        rounds = self._cut(m, chain(m, flipped(self.i), tasks))
        connect(m, slices.o, flipped(self.o))

        issued = link("issued", **rounds.p.shape().members)
        done = link("done", unused=0)
        with Pipeline(m, issued, done, in_step=True) as pipe:
            reading = pipe.stage("reading")
            updating = pipe.stage("updating")
            operates = Signal()
            m.d.sync += operates.eq(reading.valid & self._has_operands(reading))
            stages = [reading, updating, *self._update(m, updating, operates, rows, slices.i)]

            unfinished = stages[: Reducer.LATENCY]
            same_row = Cat(stage.valid & (stage.set == rounds.p.set) for stage in unfinished)
            may_issue = named(m, "may_issue", ~(self.is_pipelined & same_row.any()))
            m.d.comb += [
                self.asks.eq(rounds.valid & self._has_operands(rounds.p) & may_issue),
                rounds.ready.eq(may_issue & ~(self.asks & self.yields)),
                issued.valid.eq(fires(rounds)),
                issued.p.eq(rounds.p),
                done.ready.eq(1),
                rows.advance.eq(1),
                rows.rd_en.eq(issued.valid & ~issued.p.actions.bypass),
                rows.rd_addr.eq(issued.p.set),
                self.is_idle.eq(tasks.empty & ~Cat(s.valid for s in (rounds, *stages)).any()),
            ]
        return m

    def _has_operands(self, round_: Any) -> Value:
        return self.reduces & round_.bytes.strobe.any()

    def _cut(self, m: Module, tasks: Stream) -> Stream:
        """Cut each task into rounds, each of the lanes that can write one row together.

        The round with the task's actions comes first. Lanes that add to one place take turns.
        """
        task, count = tasks.p, self._config.lanes
        lanes = [task[f"lane{n}"] for n in range(count)]
        started = Signal()
        unserved = Signal(count, reset_less=True)
        pending = named(m, "pending", Mux(started, unserved, task.served))
        acts = named(m, "acts", ~started & task.actions.as_value().any())

        leader = named(m, "leader", lowest_one(pending))
        in_row = leader | Cat((leader[:n] & lanes[n].same_set).any() for n in range(count))
        must_wait = Cat((pending[:n] & lanes[n].same_place).any() for n in range(count))
        chosen = named(m, "chosen", pending & Mux(acts, task.fresh, in_row) & ~must_wait)
        is_last = named(m, "is_last", chosen == pending)

        cuts = link("cut", unused=0)
        rounds = link(
            "round",
            bytes=slice_layout(self._config),
            set=len(task.set),
            actions=layouts.LINE_ACTIONS,
            fill=len(task.fill),
        )
        with Pipeline(m, cuts, rounds) as pipe:
            pipe.stage(
                "chosen",
                bytes=one_hot_choose(chosen, [lane.bytes.as_value() for lane in lanes]),
                set=Mux(acts, task.set, one_hot_choose(leader, [lane.set for lane in lanes])),
                actions=Mux(acts, task.actions.as_value(), 0),
                fill=task.fill,
            )
            pipe.output()
        m.d.comb += [cuts.valid.eq(tasks.valid), tasks.ready.eq(cuts.ready & is_last)]
        with m.If(fires(cuts)):
            m.d.sync += [started.eq(~is_last), unserved.eq(pending & ~chosen)]
        return rounds

    def _update(
        self, m: Module, round_: Any, operates: Value, rows: ForwardingRam, slices: Stream
    ) -> list[Any]:
        """Apply a round to its row. Returns the stages in which a result may be awaited."""
        stored: Any = self._row(rows.rd_data)
        actions, given = round_.actions, round_.bytes
        m.d.comb += [
            slices.valid.eq(round_.valid & (actions.bypass | actions.evict)),
            slices.p.eq(Mux(actions.bypass, given.as_value(), rows.rd_data)),
        ]

        # A set that is not in use has no strobes, since a reset and each eviction clear them.
        row: Any = Signal(self._row, name="row")
        m.d.comb += [
            row.word.eq(
                Mux(actions.fill, round_.fill, Mux(actions.restore, stored.victim, stored.word))
            ),
            row.strobe.eq(Mux(actions.evict, 0, stored.strobe) | given.strobe),
            row.victim.eq(Mux(actions.evict, stored.word, stored.victim)),
            self.old.eq(Mux(operates, row.word, 0)),
            self.new.eq(Mux(operates, given.word, 0)),
        ]

        write = link("write", row=self._row, set=len(round_.set), strobe=len(given.strobe))
        m.d.comb += [
            write.valid.eq(round_.valid & ~actions.bypass),
            write.p.eq(Cat(row, round_.set, given.strobe)),
        ]
        waiting = []
        if self._config.arithmetic:
            write, waiting = self._await_result(m, write)

        m.submodules.initializer = initializer = RamInitializer(combined_lines(self._config))
        word = Mux(self.reduces, self.reduced, given.word)
        word = merge_bytes(write.p.strobe & ~self.keeps, word, write.p.row.word)
        m.d.comb += [
            rows.wr_en.eq(write.valid | initializer.busy),
            rows.wr_addr.eq(Mux(initializer.busy, initializer.row, write.p.set)),
            rows.wr_data.eq(
                Cat(word, Mux(initializer.busy, 0, write.p.row.strobe), write.p.row.victim)
            ),
        ]
        return waiting

    def _await_result(self, m: Module, write: Stream) -> tuple[Stream, list[Any]]:
        """Delay ``write`` by as long as the reducer takes. Also returns the stages of the delay."""
        members = write.p.shape().members
        early, late, due = (link(name, **members) for name in ("early", "late", "due"))
        with Pipeline(m, early, late, in_step=True) as pipe:
            stages = [pipe.stage(f"waiting{n}") for n in range(Reducer.LATENCY)]
            pipe.output()
        m.d.comb += [
            early.valid.eq(write.valid & self.is_pipelined),
            early.p.eq(write.p),
            late.ready.eq(1),
            due.valid.eq(Mux(self.is_pipelined, late.valid, write.valid)),
            due.p.eq(Mux(self.is_pipelined, late.p.as_value(), write.p.as_value())),
        ]
        return due, stages
