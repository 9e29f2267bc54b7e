"""The critical path, from nextpnr's report."""

from .netlist import Json, Netlist
from .report import Step, Timing


def read_timing(report: Json, netlist: Netlist) -> Timing:
    """The slowest clocked path, with a step for each signal on it that has a name."""
    paths = report["critical_paths"]
    clocked = [path["path"] for path in paths if "<async>" not in (path["from"], path["to"])]
    if not clocked:
        raise ValueError("the design has no path from one register to another, so no frequency")
    hops = max(clocked, key=lambda path: sum(hop["delay"] for hop in path))

    steps = [Step(netlist.describe(hops[0]["from"]["cell"]), round(hops[0]["delay"], 2), 0)]
    elapsed, cells = 0.0, 0
    for hop in hops:
        signal = hop.get("net", "$")
        if cells and not signal.startswith("$"):
            steps.append(Step(signal, round(elapsed, 2), cells))
            cells = 0
        elapsed += hop["delay"]
        cells += hop["type"] == "logic"
    steps.append(Step(netlist.describe(hops[-1]["to"]["cell"]), round(elapsed, 2), cells))

    routing = sum(hop["delay"] for hop in hops if hop["type"] == "routing")
    return Timing(
        fmax_mhz=round(min(clock["achieved"] for clock in report["fmax"].values()), 2),
        logic_ns=round(elapsed - routing, 2),
        routing_ns=round(routing, 2),
        critical_path=tuple(steps),
    )
