"""Every kind of queue loses and reorders nothing.

With any behaviour on either side, PDR proves that each queue:

- gives out the transfers that it took, once each, unchanged and in order;
- offers the oldest within its latency, and holds it until it is taken;
- takes a transfer whenever it has the room that it promises.

A number in a proof's name is the queue's depth. A pipeline has three stages, and one that moves in
step keeps the last two promises only in cycles in which its output is ready. Payloads are two bits
wide, as no queue looks at its payload. The cover tasks reach a full and then an empty queue, and a
transfer after a stall. The queues' up/down counter is proved up to 5, and covered from full to
zero.
"""

from collections.abc import Callable
from functools import partial

from amaranth import Module
from amaranth.lib import data
from amaranth.lib.wiring import Component

from veclane.hdl.generate import convert
from veclane.hdl.lib.pipeline import Pipeline
from veclane.hdl.lib.streams import Fifo, RegisterSlices, SkidBuffer, Stage, UpDownCounter

from .sby import SbyProof

#: No queue looks at its payload, so a narrow one stands for any.
_BITS = 2
_STAGES = 3
_TALLY_LIMIT = 5


class _Stages(Stage):
    """A `Pipeline` that only carries its input."""

    def __init__(self, *, in_step: bool) -> None:
        self._in_step = in_step
        payload = data.StructLayout({"bits": _BITS})
        super().__init__(payload, payload)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with Pipeline(m, self.i, self.o, in_step=self._in_step) as pipe:
            for n in range(_STAGES):
                pipe.stage(f"stage{n}")
            pipe.output()
        return m


def _queue(
    name: str, make: Callable[[], Component], *, capacity: int, latency: int, **settings: int
) -> SbyProof:
    """It holds at most ``capacity`` transfers, and refuses none while it has under ``room``."""
    defaults = {"room": capacity, "in_step": False, "flags_empty": False}
    return SbyProof(
        name=name,
        design=lambda: convert(make()),
        properties="queue.sv",
        settings={"capacity": capacity, "latency": latency, **defaults, **settings},
        search=2 * capacity + latency + 4,
    )


def _slices(depth: int) -> SbyProof:
    make = partial(RegisterSlices, _BITS, depth=depth)
    return _queue(f"slices-{depth}", make, capacity=depth, latency=depth)


def _ram_queue(depth: int) -> SbyProof:
    """The RAM's read register holds one more."""
    make = partial(Fifo, _BITS, depth=depth)
    return _queue(
        f"queue-{depth}", make, capacity=depth + 1, room=depth, latency=2, flags_empty=True
    )


def _pipeline(name: str, *, in_step: bool) -> SbyProof:
    make = partial(_Stages, in_step=in_step)
    return _queue(name, make, capacity=_STAGES, room=1, latency=_STAGES, in_step=in_step)


PROOFS = [
    _slices(1),
    _slices(4),
    _queue("skid", partial(SkidBuffer, _BITS), capacity=2, latency=1),
    _ram_queue(2),
    _ram_queue(8),
    _pipeline("pipeline", in_step=False),
    _pipeline("pipeline-in-step", in_step=True),
    SbyProof(
        name="tally",
        design=lambda: convert(UpDownCounter(limit=_TALLY_LIMIT)),
        properties="tally.sv",
        settings={"limit": _TALLY_LIMIT},
        search=2 * _TALLY_LIMIT + 2,
    ),
]
