"""What synthesis finds out."""

from dataclasses import astuple, dataclass, fields

DEVICE = "ECP5-85k"


@dataclass(frozen=True)
class Area:
    """ECP5 resources."""

    luts: int = 0
    """LUT4 sites: logic, carry cells and distributed RAM."""
    flip_flops: int = 0
    rams: int = 0
    """Block RAMs of 18 kbit."""
    multipliers: int = 0
    """Multipliers of 18 by 18 bits."""

    def __add__(self, other: "Area") -> "Area":
        return Area(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: "Area") -> "Area":
        return self + other * -1

    def __mul__(self, count: int) -> "Area":
        return Area(*(amount * count for amount in astuple(self)))


RESOURCES = tuple(field.name for field in fields(Area))
LABELS = dict(zip(RESOURCES, ("LUTs", "flip-flops", "RAMs", "multipliers"), strict=True))


@dataclass(frozen=True)
class Step:
    """A named signal on the critical path."""

    signal: str
    arrival_ns: float
    cells: int
    """Cells passed since the step before."""


@dataclass(frozen=True)
class Timing:
    """The routed design's slowest path from one register to another."""

    fmax_mhz: float
    logic_ns: float
    routing_ns: float
    critical_path: tuple[Step, ...]


@dataclass(frozen=True)
class Report:
    total: Area
    """nextpnr's own count of the packed netlist."""
    capacity: Area
    blocks: dict[str, Area]
    """By dotted name. A block includes those inside it, and the outermost add up to ``total``."""
    timing: Timing | None = None
    overused_wires: int = 0
    """If the router gave up, the wires that more than one net still wanted."""

    @property
    def excess(self) -> list[str]:
        """The resources of which the device has too few."""
        return [
            name for name in RESOURCES if getattr(self.total, name) > getattr(self.capacity, name)
        ]

    @property
    def obstacle(self) -> str:
        """What keeps the design from being routed, if anything is known to."""
        if needs := " and ".join(
            f"{getattr(self.total, name):,} {LABELS[name]} of {getattr(self.capacity, name):,}"
            for name in self.excess
        ):
            return f"the design does not fit an {DEVICE}: it needs {needs}"
        if self.overused_wires:
            return (
                f"the design is too congested to route on an {DEVICE}: the router stopped gaining "
                f"with {self.overused_wires:,} wires still overused"
            )
        return ""
