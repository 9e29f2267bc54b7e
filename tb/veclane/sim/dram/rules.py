"""The least number of clocks from one DRAM command to the next, by JEDEC's timing parameters."""

from typing import NamedTuple

from .device import Device


class Rule(NamedTuple):
    """After ``first``, the command ``second`` must wait."""

    first: str
    second: str
    scope: str
    """Where it must: in the same ``bank``, ``group`` or ``rank``, or in ``other_ranks``."""

    @property
    def name(self) -> str:
        return f"{self.first}_to_{self.second}_in_{self.scope}"


def delays(d: Device) -> dict[Rule, int]:
    """Every device has the same rules. Refresh and the activation windows are in ``banks.sv``."""
    burst = d.burst_clocks
    read_end, write_end = d.AL + d.CL + burst, d.AL + d.CWL + burst
    read_to_write = d.CL + burst + d.tRTRS - d.CWL
    to_read, to_write = (t or (d.tRCD or 0) - d.AL for t in (d.tRCDRD, d.tRCDWR))
    # Without bank groups, only the short timings apply.
    ccd_l, rrd_l, wtr_l = (d.tCCD_L, d.tRRD_L, d.tWTR_L) if d.groups > 1 else (0, 0, 0)

    rules = {
        ("activate", "read", "bank"): to_read,
        ("activate", "write", "bank"): to_write,
        ("activate", "precharge", "bank"): d.tRAS,
        ("activate", "activate", "group"): rrd_l,
        ("activate", "activate", "rank"): d.tRRD_S,
        ("precharge", "activate", "bank"): d.tRP,
        ("read", "precharge", "bank"): d.AL + d.tRTP,
        ("read", "read", "group"): ccd_l,
        ("read", "read", "rank"): max(burst, d.tCCD_S),
        ("read", "read", "other_ranks"): burst + d.tRTRS,
        ("read", "write", "rank"): read_to_write,
        ("read", "write", "other_ranks"): read_to_write,
        ("write", "precharge", "bank"): write_end + d.tWR,
        ("write", "write", "group"): ccd_l,
        ("write", "write", "rank"): max(burst, d.tCCD_S),
        ("write", "write", "other_ranks"): burst,
        ("write", "read", "group"): write_end + wtr_l,
        ("write", "read", "rank"): write_end + d.tWTR_S,
        ("write", "read", "other_ranks"): write_end + burst + d.tRTRS - read_end,
    }
    return {Rule(*rule): max(clocks, 0) for rule, clocks in rules.items()}
