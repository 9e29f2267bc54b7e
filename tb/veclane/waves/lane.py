"""Finding the lane in a dump, and sampling its signals at the clock's rising edges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .dump import COUNTERS_SCOPE, Dump, Scope, Signal
from .errors import NoLane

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

    def unknown(self, name: str) -> np.ndarray:
        """The indices at which a signal is X or Z."""
        return np.flatnonzero(np.equal(self.lane[name].before(self.times), np.array(None)))

    def values(self, name: str, indices: np.ndarray) -> list[int | None]:
        return self.lane[name].before(self.times[indices]).tolist()

    def transfers(self, channel: str) -> np.ndarray:
        """The indices at which the channel with that prefix is valid and ready."""
        return np.flatnonzero(self.high(f"{channel}valid") & self.high(f"{channel}ready"))


class Lane:
    """The instance named ``scope``, or else the only one in the dump."""

    def __init__(self, dump: Dump, scope: str | None = None) -> None:
        self.dump = dump
        self.scope = _only_lane(dump) if scope is None else _named_lane(dump, scope)
        self.bus_bytes = self["m_axi_wstrb"].width
        # Icarus has it as a second top module, and Verilator bound inside the lane.
        places = (COUNTERS_SCOPE, f"{self.scope.name}.{COUNTERS_SCOPE}_0")
        self.counters = next((dump.scopes[at].signals for at in places if at in dump.scopes), {})

    def __getitem__(self, name: str) -> Signal:
        signal = self.find(name)
        assert signal is not None, name
        return signal

    def find(self, path: str) -> Signal | None:
        """A signal by its path below the lane, as in `hdl.hierarchy`, or in `COUNTERS_SCOPE`.

        The field of a struct has dots in its own name.
        """
        parts = path.split(".")
        if parts[0] == COUNTERS_SCOPE:
            return self.counters.get(parts[1])
        for depth in reversed(range(len(parts))):
            scope = self.dump.scopes.get(".".join([self.scope.name, *parts[:depth]]))
            if scope and (signal := scope.signals.get(".".join(parts[depth:]))):
                return signal
        return None

    def reset_intervals(self) -> list[ResetInterval]:
        """There is at least one, or else this raises."""
        edges = self["clk"].rises()
        reset = self["rst"].before(edges)
        bounds = np.flatnonzero(np.diff(reset == 0, prepend=False, append=False))
        if not bounds.size:
            raise NoLane(f"{self.dump.path} has no rising edge of clk at which rst is low")
        return [
            ResetInterval(self, edges[start:stop], follows_reset=bool(start and reset[start - 1]))
            for start, stop in bounds.reshape(-1, 2)
        ]


def _missing(scope: Scope) -> list[str]:
    return [port for port in PORTS if port not in scope.signals]


def _lanes(dump: Dump) -> list[str]:
    """A wrapper that passes the ports on under the same names is no second lane."""
    found = [
        name
        for name, scope in dump.scopes.items()
        if not name.endswith(_ROOT_PORTS) and not _missing(scope)
    ]
    return [name for name in found if not any(other.startswith(f"{name}.") for other in found)]


def _only_lane(dump: Dump) -> Scope:
    match _lanes(dump):
        case [name]:
            return dump.scopes[name]
        case []:
            nearest = min(dump.scopes.values(), key=lambda s: len(_missing(s)), default=None)
            hint = "dump the lane's instance, with its ports"
            if nearest and len(_missing(nearest)) < len(PORTS) // 2:
                hint = f"{nearest.name} comes nearest, but lacks {_some(_missing(nearest))}"
            raise NoLane(f"no scope in {dump.path} has the lane's ports: {hint}")
        case names:
            raise NoLane(f"{dump.path} has {len(names)} lanes: choose {_some(names)} with --scope")


def _named_lane(dump: Dump, name: str) -> Scope:
    """By its whole path, with dots or slashes, or by an end of it that only one lane has."""
    path, lanes = name.strip().replace("/", ".").strip("."), _lanes(dump)
    ending = [lane for lane in lanes if lane.endswith(f".{path}")]
    scope = dump.scopes.get(ending[0] if len(ending) == 1 and path not in dump.scopes else path)
    if scope and not _missing(scope):
        return scope
    problem = f"{dump.path} has no scope {name!r}"
    if scope:
        problem = f"the scope {scope.name} lacks the lane's ports {_some(_missing(scope))}"
    raise NoLane(problem + (f": there is a lane at {_some(lanes)}" if lanes else ""))


def _some(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
