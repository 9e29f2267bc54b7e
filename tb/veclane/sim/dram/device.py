"""A DRAM system: its organization, its timing and its controller's policies."""

from dataclasses import dataclass, fields
from math import prod
from typing import Literal

Protocol = Literal[
    "DDR3", "DDR4", "LPDDR", "LPDDR3", "LPDDR4", "GDDR5", "GDDR5X", "GDDR6", "HBM", "HBM2"
]
RefreshPolicy = Literal["RANK_LEVEL_STAGGERED", "RANK_LEVEL_SIMULTANEOUS", "BANK_LEVEL_STAGGERED"]

#: The model's arrays hold this much, over all channels.
MOST_CHANNELS, MOST_BANKS, MOST_QUEUED = 32, 1024, 1 << 16
ROW_BITS, COLUMN_BITS = 24, 16
_MOST_CLOCKS = 10**9

#: The fields that are powers of two, with their least and greatest values.
_SIZES = {
    "bankgroups": (1, MOST_BANKS),
    "banks_per_group": (1, MOST_BANKS),
    "rows": (1, 1 << ROW_BITS),
    "columns": (1, 1 << COLUMN_BITS),
    "device_width": (1, 1024),
    "BL": (2, 64),
    "channels": (1, MOST_CHANNELS),
    "bus_width": (8, 1024),
}
_RANGES = _SIZES | {
    "tCK": (0.01, 1000),
    "channel_size": (1, 1 << 30),
    "cmd_queue_size": (1, 1024),
    "trans_queue_size": (1, 1024),
    **dict.fromkeys(["CL", "tREFI", "tREFIb"], (1, _MOST_CLOCKS)),
}
_TRANSFERS_A_CLOCK = {"GDDR5": 4, "GDDR5X": 8, "GDDR6": 16}


@dataclass(frozen=True, kw_only=True)
class Device:
    """The fields, their units and their defaults are those of DRAMsim3's ``.ini`` files.

    Timings count DRAM clocks, but ``tCK`` is in ns. Widths are in bits, and sizes in MiB.
    """

    protocol: Protocol
    bankgroups: int
    banks_per_group: int
    bankgroup_enable: bool = True
    rows: int
    columns: int
    device_width: int
    BL: int = 8
    hbm_dual_cmd: bool = True

    tCK: float
    AL: int = 0
    CL: int
    CWL: int
    tRCD: int | None = None
    tRCDRD: int | None = None
    tRCDWR: int | None = None
    """GDDR and HBM have these two in place of ``tRCD``."""
    tRP: int
    tRAS: int
    tRTP: int = 5
    tWR: int
    tCCD_S: int = 4
    tCCD_L: int = 6
    tRRD_S: int = 4
    tRRD_L: int = 4
    tWTR_S: int = 5
    tWTR_L: int = 5
    tRTRS: int = 2
    tFAW: int
    t32AW: int = 330
    tRFC: int
    tREFI: int = 7800
    tRFCb: int = 20
    tREFIb: int = 1950

    channel_size: int
    channels: int
    bus_width: int
    address_mapping: str
    queue_structure: Literal["PER_BANK", "PER_RANK"] = "PER_BANK"
    row_buf_policy: Literal["OPEN_PAGE", "CLOSE_PAGE"] = "OPEN_PAGE"
    refresh_policy: RefreshPolicy = "RANK_LEVEL_STAGGERED"
    cmd_queue_size: int = 16
    trans_queue_size: int = 32
    unified_queue: bool = False
    enable_self_refresh: bool = False

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value, (least, most) = getattr(self, name), _RANGES.get(name, (0, _MOST_CLOCKS))
            if isinstance(value, int | float) and not least <= value <= most:
                raise ValueError(f"{name} must be from {least} to {most:,}, not {value}")
            if name in _SIZES and int(value).bit_count() != 1:
                raise ValueError(f"{name} must be a power of two, not {value}")
        if self.tRCD is None and None in (self.tRCDRD, self.tRCDWR):
            raise ValueError("tRCD is missing: give it, or both tRCDRD and tRCDWR")
        if self.enable_self_refresh:
            raise ValueError("enable_self_refresh must be false: self-refresh is not modelled")
        self._check_organization()
        self._check_refresh()

    @property
    def is_gddr(self) -> bool:
        return self.protocol.startswith("GDDR")

    @property
    def is_hbm(self) -> bool:
        return self.protocol.startswith("HBM")

    @property
    def burst_bytes(self) -> int:
        return self.bus_width // 8 * self.BL

    @property
    def burst_clocks(self) -> int:
        return self.BL // _TRANSFERS_A_CLOCK.get(self.protocol, 2)

    @property
    def groups(self) -> int:
        """The bank groups of a rank."""
        return self.bankgroups if self.bankgroup_enable else 1

    @property
    def rank_banks(self) -> int:
        return self.bankgroups * self.banks_per_group

    @property
    def row_bursts(self) -> int:
        """A column of GDDR is a whole burst, and one of HBM is two transfers."""
        return self.columns * (self.BL if self.is_gddr else 2 if self.is_hbm else 1) // self.BL

    @property
    def rank_bytes(self) -> int:
        return prod([self.rank_banks, self.rows, self.row_bursts, self.burst_bytes])

    @property
    def ranks(self) -> int:
        """As many as fit in a channel, and at least one."""
        return max((self.channel_size << 20) // self.rank_bytes, 1)

    @property
    def channel_banks(self) -> int:
        return self.ranks * self.rank_banks

    @property
    def address_fields(self) -> dict[str, int]:
        """How many values each field of an address has, from the lowest field to the highest."""
        sizes = {"ch": self.channels, "ra": self.ranks, "bg": self.groups, "ro": self.rows}
        sizes |= {"ba": self.rank_banks // self.groups, "co": self.row_bursts}
        mapping = self.address_mapping
        order = [mapping[n : n + 2] for n in range(0, len(mapping), 2)]
        if sorted(order) != sorted(sizes):
            raise ValueError(
                "address_mapping must have each of ch, ra, bg, ba, ro and co once, "
                f"as in rochrababgco, not {mapping!r:.40}"
            )
        return {name: sizes[name] for name in reversed(order)}

    def _check_organization(self) -> None:
        if self.device_width > self.bus_width:
            raise ValueError(f"device_width must be at most bus_width, not {self.device_width}")
        if not self.burst_clocks:
            raise ValueError(f"BL must fill a clock of {self.protocol}, and {self.BL} does not")
        if not self.row_bursts:
            raise ValueError(f"columns must hold a burst of BL = {self.BL}, not {self.columns}")
        if self.ranks.bit_count() != 1:
            raise ValueError(
                f"channel_size must hold a power of two of ranks, and {self.channel_size} "
                f"holds {self.ranks} of {self.rank_bytes / (1 << 20):g} MiB"
            )
        if (banks := self.channels * self.channel_banks) > MOST_BANKS:
            raise ValueError(
                f"channels, channel_size, bankgroups and banks_per_group make {banks:,} banks, "
                f"and the limit is {MOST_BANKS:,}"
            )
        queued = banks * self.cmd_queue_size + 2 * self.channels * self.trans_queue_size
        if queued > MOST_QUEUED:
            raise ValueError(
                f"cmd_queue_size and trans_queue_size make room for {queued:,} requests, "
                f"and the limit is {MOST_QUEUED:,}"
            )
        _ = self.address_fields

    def _check_refresh(self) -> None:
        """A bank must have time for an access between two refreshes, or it would never answer."""
        interval, name, busy = self.tREFI, "tREFI", "tRFC"
        if self.refresh_policy == "BANK_LEVEL_STAGGERED":
            interval, name, busy = self.tREFIb * self.channel_banks, "tREFIb", "tRFCb"
        delays = [self.tRP, self.tRAS, self.tRCD, self.tRCDRD, self.tRCDWR, self.tFAW, self.tWR]
        delays += [self.tRTP, self.AL, self.CL, self.CWL, self.BL, self.channel_banks]
        if interval <= (needed := getattr(self, busy) + sum(filter(None, delays))):
            raise ValueError(
                f"{name} refreshes a bank every {interval:,} clocks, "
                f"but {busy} and one access can take {needed:,}"
            )
