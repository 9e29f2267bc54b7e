"""The recorder: a Verilog module beside the lane that writes down what each command did, and when.

It is part of the build, and plusargs say how much it writes. So an ordinary run pays for two lines
a command, and a failed one can be repeated in full detail without building again.
"""

from functools import lru_cache
from pathlib import Path

from veclane.isa.command import Unit
from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.isa.registers import CYCLE_CLASSES

from ..design import Watcher
from ..signals import Signals
from .timeline import LIMITS, SAMPLED
from .writes import UB_PORTS

_MODULE = "veclane_recorder"


def plusargs(record: Path, *, samples: int, writes: bool = False) -> tuple[str, ...]:
    """``samples`` is a power of two: the most periods into which to cut the run."""
    return (f"+record={record}", f"+samples={samples}", *(["+writes"] if writes else []))


@lru_cache(maxsize=8)
def watcher(config: Config, verilog: str) -> Watcher:
    """The recorder for a lane's text. Raises `ValueError` if that lacks a signal."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    signals = Signals(verilog)

    def signal(name: str) -> str:
        return f"({signals.find(name).expression})"

    def any_of(*conditions: str) -> str:
        return f"({' || '.join(conditions)})"

    def refused(*ports: str) -> str:
        names = ((f"buffer.{port}_wanted", f"buffer.{port}_granted") for port in ports)
        return any_of(*(f"{signal(wanted)} && !{signal(granted)}" for wanted, granted in names))

    def memory_limits(unit: str, bank: str) -> tuple[str, ...]:
        fields = ("stall_queue", "beat", "stall_memory")
        return (bank, *(signal(f"counters.{unit}.{field}") for field in fields))

    reading, writing = ("reader", "writer") if config.address_generators == 2 else ("shared",) * 2
    writer_bank = refused(f"{writing}_index", "writer_tile"), signal("counters.writer.stall_bank")
    stalls = {
        "vector": (refused("vector_src0", "vector_src1", "vector_aux", "vector_dst"), *"000"),
        "reader": memory_limits("reader", refused(f"{reading}_index")),
        "writer": memory_limits("writer", any_of(*writer_bank)),
    }
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    text = templates.get_template("recorder.sv").render(
        module=_MODULE,
        signal=signal,
        units={unit.name.lower(): unit.value for unit in Unit},
        generators=sorted({f"{reading}_generator", f"{writing}_generator"}),
        limits={
            unit: dict(zip(LIMITS, (signal(f"{unit}.control__working"), *tests, "1"), strict=True))
            for unit, tests in stalls.items()
        },
        any_conflict=any_of(*(signal(f"dispatcher.{unit}_board.hazard") for unit in stalls)),
        cycle_classes=CYCLE_CLASSES,
        sampled=SAMPLED,
        ub_ports={unit.name.lower(): port for unit, port in UB_PORTS.items()},
        rams=ram_count(config),
        row_bytes=ram_bytes(config),
    )
    return Watcher(_MODULE, text)
