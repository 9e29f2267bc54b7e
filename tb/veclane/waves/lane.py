"""Finding the lane in a dump, and sampling its signals at the clock's rising edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .dump import COUNTERS_SCOPE, Dump, Signal

#: What is read of each channel, besides its ``valid`` and ``ready``.
CHANNELS = {
    "s_axis_cmd_t": ("data", "last"),
    "s_axil_aw": ("addr",),
    "s_axil_w": ("data",),
    "s_axil_b": ("resp",),
    "s_axil_ar": ("addr",),
    "s_axil_r": ("data", "resp"),
    "m_axi_ar": ("addr", "len"),
    "m_axi_r": ("resp", "last"),
    "m_axi_aw": ("addr", "len"),
    "m_axi_w": ("strb", "last"),
    "m_axi_b": ("resp",),
}
PORTS = (
    *("clk", "rst", "irq"),
    *(channel + name for channel, names in CHANNELS.items() for name in ("valid", "ready", *names)),
)

#: Verilator's copy of the top module's ports.
_ROOT_PORTS = "$rootio"


class Beat(NamedTuple):
    """A transfer on a channel, with the value of one of its signals."""

    cycle: int
    value: int | None
    is_last: bool


@dataclass(frozen=True)
class ResetInterval:
    """The lane's cycles from one reset to the next. An index counts them from 0."""

    lane: "Lane"
    times: np.ndarray
    """Of each cycle's rising edge."""
    follows_reset: bool

    @cached_property
    def first_cycle(self) -> int:
        return self.counter("cycle") or 1

    @property
    def start_is_known(self) -> bool:
        """Whether the dump tells what had happened since the reset, when the interval began."""
        return self.follows_reset or self.counter("cycle") > 0

    @property
    def last_cycle(self) -> int:
        return self.cycle(len(self.times) - 1)

    @property
    def has_gap(self) -> bool:
        """Whether the bench counted cycles that the dump lacks."""
        counted = self.lane.counters.get("cycle")
        return counted is not None and counted.before(self.times[-1:])[0] != self.last_cycle

    def cycle(self, index: int) -> int:
        return self.first_cycle + index

    def counter(self, name: str) -> int:
        """The value at the start of a counter in `COUNTERS_SCOPE`, or 0."""
        signal = self.lane.counters.get(name)
        return (signal and signal.before(self.times[:1])[0]) or 0

    def high(self, name: str) -> np.ndarray:
        return self.lane[name].before(self.times) == 1

    def values(self, name: str, indices: np.ndarray | slice = slice(None)) -> list[int | None]:
        return self.lane[name].before(self.times[indices]).tolist()

    def transfers(self, channel: str) -> np.ndarray:
        """The indices at which the channel with that prefix is valid and ready."""
        return np.flatnonzero(self.high(f"{channel}valid") & self.high(f"{channel}ready"))

    def beats(self, channel: str, name: str) -> list[Beat]:
        """Each beat of a channel that has no ``last`` is its burst's last."""
        indices, last = self.transfers(channel), f"{channel}last"
        ends = self.high(last)[indices].tolist() if last in PORTS else [True] * indices.size
        cycles = map(self.cycle, indices.tolist())
        return list(map(Beat, cycles, self.values(channel + name, indices), ends))


class Lane:
    """The instance named ``scope``, or else the only one in the dump."""

    def __init__(self, dump: Dump, scope: str | None = None) -> None:
        self.dump = dump
        self.scope = _lane_scope(dump, scope)
        self.bus_bytes = self["m_axi_wstrb"].width
        # Icarus has it as a second top module, and Verilator bound inside the lane.
        places = (COUNTERS_SCOPE, f"{self.scope}.{COUNTERS_SCOPE}_0")
        self.counters = next((dump.scopes[at] for at in places if at in dump.scopes), {})

    @cached_property
    def may_have_loader(self) -> bool:
        """It may, unless the dump shows the buffer's ports and none is the loader's."""
        reader, loader = (self.find(f"buffer.{name}_tile__valid") for name in ("reader", "loader"))
        return reader is None or loader is not None

    def __getitem__(self, path: str) -> Signal:
        signal = self.find(path)
        assert signal is not None, path
        return signal

    def find(self, path: str) -> Signal | None:
        """A signal by its path below the lane, as in `hdl.hierarchy`, or in `COUNTERS_SCOPE`.

        The field of a struct has dots in its own name.
        """
        parts = path.split(".")
        if parts[0] == COUNTERS_SCOPE:
            return self.counters.get(parts[1])
        for depth in reversed(range(len(parts))):
            scope = self.dump.scopes.get(".".join([self.scope, *parts[:depth]]), {})
            if signal := scope.get(".".join(parts[depth:])):
                return signal
        return None

    def reset_intervals(self) -> list[ResetInterval]:
        """There is at least one, or else this raises."""
        edges = self["clk"].rises()
        reset = self["rst"].before(edges)
        bounds = np.flatnonzero(np.diff(reset == 0, prepend=False, append=False))
        if not bounds.size:
            raise ValueError(f"{self.dump.path} has no rising edge of clk at which rst is low")
        return [
            ResetInterval(self, edges[start:stop], follows_reset=bool(start and reset[start - 1]))
            for start, stop in bounds.reshape(-1, 2)
        ]


def _lane_scope(dump: Dump, wanted: str | None) -> str:
    missing = {
        name: [port for port in PORTS if port not in signals]
        for name, signals in dump.scopes.items()
        if not name.endswith(_ROOT_PORTS)
    }
    complete = [name for name in missing if not missing[name]]
    # A wrapper that passes the ports on under the same names is no second lane.
    lanes = [name for name in complete if not any(s.startswith(f"{name}.") for s in complete)]
    if wanted in complete or (wanted is None and len(lanes) == 1):
        return wanted or lanes[0]
    if lanes:
        problem = f"{len(lanes)} lanes" if wanted is None else f"no lane at {wanted!r}"
        raise ValueError(f"{dump.path} has {problem}: choose {' or '.join(lanes)} with --scope")
    nearest = min(missing, key=lambda name: len(missing[name]), default=None)
    hint = "dump the lane's instance, with its ports"
    if nearest and len(missing[nearest]) < len(PORTS) // 2:
        hint = f"{nearest} comes nearest, but lacks {', '.join(missing[nearest])}"
    raise ValueError(f"no scope in {dump.path} has the lane's ports: {hint}")
