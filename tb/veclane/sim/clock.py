"""The clock and the reset that every bench gives the lane."""

PERIOD_NS = 10
RESET_CYCLES = 4


def edge_time(cycle: int) -> int:
    """When the clock rises at the end of a cycle, in ns. Cycle 1 is the first after the reset."""
    return (RESET_CYCLES + cycle) * PERIOD_NS - PERIOD_NS // 2
