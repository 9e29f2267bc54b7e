"""What synthesis finds out."""

from dataclasses import dataclass, field

DEVICE = "ECP5-85k"
#: Its resources: LUT4 sites (logic, carry cells and distributed RAM), flip-flops, block RAMs of
#: 18 kbit, and multipliers of 18 by 18 bits.
LABELS = {"luts": "LUTs", "flip_flops": "flip-flops", "rams": "RAMs", "multipliers": "multipliers"}

Area = dict[str, float]
"""The amount of each resource."""


@dataclass(frozen=True)
class Step:
    """A named signal on the critical path."""

    signal: str
    arrival_ns: float
    cells: int
    """Cells passed since the step before."""


@dataclass(frozen=True)
class Timing:
    """The slowest path from one register to another, as the tool ``timer`` finds it."""

    fmax_mhz: float
    logic_ns: float
    routing_ns: float
    critical_path: tuple[Step, ...]
    timer: str = "nextpnr"


@dataclass(frozen=True)
class Report:
    total: Area
    blocks: dict[str, Area]
    """By dotted name. A block includes those inside it, and the outermost add up to ``total``."""
    capacity: Area = field(default_factory=dict)
    """What the FPGA has."""
    timing: Timing | None = None
    obstacle: str = ""
    """What keeps the design from being timed, if anything is known to."""
    ram_shapes: list[dict[str, int]] = field(default_factory=list)
    """The macros that standard cells need beside them, the largest first."""

    @property
    def fits(self) -> bool:
        return all(self.total[name] <= most for name, most in self.capacity.items())
