"""Static timing analysis of standard cells: by OpenSTA, or by ABC's timer where that is missing.

Both time the same paths: from a flip-flop or a RAM to another, with an ideal clock and no wires.
"""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from veclane.hdl.symbols import RAM
from veclane.toolchain import process, tools

from .flow import Progress, SynthesisError, run_tool
from .library import LIBRARY, FlipFlop
from .netlist import Netlist, nets, ram_shape
from .report import Step, Timing

#: A RAM of no more rows is a register file, whose read data comes from flip-flops.
REGISTER_FILE_ROWS = 32
#: The access time of any other RAM, as a multiple of the flip-flop's clock-to-output time.
SRAM_ACCESS = 8
OPENSTA, ABC = "OpenSTA", "ABC"
#: What a timer reads.
FILES = ("timed.v", "timed.tcl", "timed.blif")


@dataclass(frozen=True)
class _Path:
    """From the net that a flip-flop or a RAM drives, to the net that another one takes in."""

    start: int
    end: int
    cells: int
    launch_ns: float
    period_ns: float


def find_timer() -> str:
    return OPENSTA if shutil.which("sta") else ABC


def describe_timer() -> str:
    """With its version, unless that is Yosys's."""
    if (timer := find_timer()) == ABC:
        return timer
    return f"{timer} {process.call(['sta', '-version'], failure='sta does not run').strip()}"


def analyse(netlist: Netlist, flip_flop: FlipFlop, work: Path, progress: Progress) -> Timing | None:
    """None if no path leads from one clocked cell to another."""
    design, timer = _Design(netlist, flip_flop), find_timer()
    if not design.logic_after(design.launches) and not design.launches.keys() & design.captures:
        return None
    path = (_time_with_opensta if timer == OPENSTA else _time_with_abc)(design, work, progress)
    period = round(path.period_ns, 2)
    steps = (
        Step(netlist.describe(design.drivers[path.start]), round(path.launch_ns, 2), 0),
        Step(netlist.describe(design.captures[path.end]), period, path.cells),
    )
    return Timing(round(1000 / path.period_ns, 2), period, 0.0, steps, timer)


class _Design:
    """A netlist, split into its clocked cells and the logic between them."""

    def __init__(self, netlist: Netlist, flip_flop: FlipFlop) -> None:
        self.cells, self.clock, self.flip_flop = netlist.cells, netlist.port("clk"), flip_flop
        self.drivers: dict[int, str] = {}
        self.launches: dict[int, float] = {}
        """When each output of a clocked cell is valid."""
        self.captures: dict[int, str] = {}
        """For each input of a clocked cell, that cell."""
        self._loads: dict[int, list[str]] = defaultdict(list)
        for name, cell in self.cells.items():
            inputs, outputs = set(nets(cell, "input")), list(nets(cell, "output"))
            self.drivers |= dict.fromkeys(outputs, name)
            if self.clock in inputs:
                is_sram = cell["type"] == RAM and ram_shape(cell)[0] > REGISTER_FILE_ROWS
                delay = flip_flop.clock_to_q_ns * (SRAM_ACCESS if is_sram else 1)
                self.launches |= dict.fromkeys(outputs, delay)
                self.captures |= dict.fromkeys(inputs - {self.clock}, name)
            else:
                for net in inputs:
                    self._loads[net].append(name)

    def logic_after(self, starts: Iterable[int]) -> list[str]:
        """The gates on the way from those nets to any clocked cell."""
        ahead = self._reach(starts, "output", lambda net: self._loads.get(net, ()))

        def driver(net: int) -> list[str]:
            return [self.drivers[net]] if self.drivers.get(net) in ahead else []

        return sorted(self._reach(self.captures, "input", driver))

    def _reach(
        self, starts: Iterable[int], direction: str, gates_on: Callable[[int], Iterable[str]]
    ) -> set[str]:
        found: set[str] = set()
        pending = list(starts)
        while pending:
            for gate in set(gates_on(pending.pop())) - found:
                found.add(gate)
                pending += nets(self.cells[gate], direction)
        return found


def _time_with_opensta(design: _Design, work: Path, progress: Progress) -> _Path:
    """The RAMs' pins become ports, whose delays say what is assumed of the macros."""
    rams = [cell for cell in design.cells.values() if cell["type"] == RAM]
    read = [net for ram in rams for net in nets(ram, "output")]
    taken = {net for ram in rams for net in nets(ram, "input")} & design.drivers.keys()
    ports = {
        design.clock: "input",
        **dict.fromkeys(taken, "output"),
        **dict.fromkeys(read, "input"),
    }
    instances = [cell for cell in design.cells.values() if cell["type"] != RAM]
    wires = {net for cell in instances for way in ("input", "output") for net in nets(cell, way)}

    lines = [f"module timed ({', '.join(f'n{net}' for net in ports)});"]
    lines += [f"{ports.get(net, 'wire')} n{net};" for net in sorted(wires | ports.keys())]
    for number, cell in enumerate(instances):
        pins = ((pin, net) for pin, bits in cell["connections"].items() for net in bits)
        connections = ", ".join(f".\\{pin} (n{net})" for pin, net in pins if isinstance(net, int))
        lines.append(f"\\{cell['type']} c{number} ({connections});")
    (work / "timed.v").write_text("\n".join([*lines, "endmodule\n"]), "utf-8")

    script = [f"read_liberty {LIBRARY}", "read_verilog timed.v", "link_design timed"]
    script += ["set_cmd_units -time ns", f"create_clock -name clk -period 1 n{design.clock}"]
    delays: dict[tuple[str, float], list[str]] = defaultdict(list)
    for net in sorted(ports.keys() - {design.clock}):
        delay = design.launches[net] if ports[net] == "input" else design.flip_flop.setup_ns
        delays[ports[net], delay].append(f"n{net}")
    for (direction, delay), names in delays.items():
        script.append(f"set_{direction}_delay -clock clk {delay:g} {{{' '.join(names)}}}")
    script.append("report_checks -path_delay max -digits 4\n")
    (work / "timed.tcl").write_text("\n".join(script), "utf-8")
    run_tool("time", ["sta", "-no_init", "-no_splash", "-exit", "timed.tcl"], work, progress)

    def net_at(point: str) -> int:
        instance, _, pin = point.partition("/")
        return instances[int(instance[1:])]["connections"][pin][0] if pin else int(point[1:])

    log = (work / "time.log").read_text("utf-8")
    points = re.findall(r"(\S+) [v^] (c\d+/\S+|n\d+) \(", log.partition("data arrival time")[0])
    points = [(float(ns), net) for ns, point in points if (net := net_at(point)) != design.clock]
    if not (slack := re.search(r"(\S+) +slack", log)) or len(points) < 2:
        raise SynthesisError(f"OpenSTA timed no path: {log.strip()[-200:]}")
    (launch_ns, start), *gates, (_, end) = points
    return _Path(start, end, len(gates), launch_ns, 1 - float(slack[1]))


def _time_with_abc(design: _Design, work: Path, progress: Progress) -> _Path:
    """ABC times logic alone, from time 0. So each time of launch has a run of its own."""
    paths = []
    for launch_ns in sorted(set(design.launches.values())):
        starts = {net for net, ns in design.launches.items() if ns == launch_ns}
        overhead = launch_ns + design.flip_flop.setup_ns
        direct = sorted(starts & design.captures.keys())
        paths += [_Path(net, net, 0, launch_ns, overhead) for net in direct]
        if gates := design.logic_after(starts):
            start, end, cells, logic_ns = _run_abc(design, gates, work, progress)
            if start not in starts:
                # Every input is taken to arrive together, so ABC may name the one beside it.
                inputs = (set(nets(design.cells[gate], "input")) for gate in gates)
                start = next(
                    min(each & starts) for each in inputs if start in each and each & starts
                )
            paths.append(_Path(start, end, cells, launch_ns, overhead + logic_ns))
    return max(paths, key=lambda path: path.period_ns)


def _run_abc(
    design: _Design, gates: list[str], work: Path, progress: Progress
) -> tuple[int, int, int, float]:
    """The slowest path through ``gates``: its first net and its last, its cells and its delay."""
    cells = [design.cells[gate] for gate in gates]
    driven = {net for cell in cells for net in nets(cell, "output")}
    used = {bits[0] for cell in cells for bits in cell["connections"].values()}
    inputs, outputs = sorted(used - driven, key=str), sorted(driven & design.captures.keys())
    lines = [".model timed", ".inputs " + " ".join(f"n{net}" for net in inputs)]
    lines.append(".outputs " + " ".join(f"n{net}" for net in outputs))
    for cell in cells:
        pins = " ".join(f"{pin}=n{net}" for pin, [net] in cell["connections"].items())
        lines.append(f".gate {cell['type']} {pins}")
    (work / "timed.blif").write_text("\n".join([*lines, ".end\n"]), "utf-8")

    abc = tools.find("yosys").path.with_name("yosys-abc")
    script = f"read_lib -w {LIBRARY}; read_blif timed.blif; topo; stime -p"
    run_tool("time", [str(abc), "-s", "-c", script], work, progress)
    log = (work / "time.log").read_text("utf-8")
    delay = re.search(r"Delay *= *([\d.]+) ps", log)
    ends = re.search(r"Start-point = pi(\d+).*End-point = po(\d+)", log)
    if not delay or not ends:
        raise SynthesisError(f"ABC timed no path: {log.strip()[-200:]}")
    steps = len(re.findall(r"^Path +\d+ --", log, re.MULTILINE))
    return inputs[int(ends[1])], outputs[int(ends[2])], steps - 1, float(delay[1]) / 1000
