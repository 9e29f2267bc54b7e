"""The recorder: a Verilog module beside the lane that writes down what each command did, and when.

It is part of the build, and plusargs say how much it writes. So an ordinary run pays for two lines
a command, and a failed one can be repeated in full detail without building again.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from veclane.io.templates import render
from veclane.isa.config import Config, has_loader, ram_bytes, ram_count
from veclane.isa.ops import Unit
from veclane.isa.registers import CYCLE_CLASSES

from ..design import Watcher, signal_finder
from .timeline import LIMITS, SAMPLED
from .writes import ub_ports

_MODULE = "veclane_recorder"


def plusargs(record: Path, *, samples: int, writes: bool = False) -> tuple[str, ...]:
    """``samples`` is a power of two: the most periods into which to cut the run."""
    return (f"+record={record}", f"+samples={samples}", *(["+writes"] if writes else []))


def watcher(config: Config, verilog: Path | None = None) -> Watcher:
    """For the generated lane, or for ``verilog``. Raises `ValueError` if that lacks a signal."""
    find = signal_finder(config, verilog)

    def signal(name: str) -> str:
        return f"({find(name)[1]})"

    units = {unit.name.lower(): unit for unit in Unit}
    text = render(
        Path(__file__).with_name("recorder.sv"),
        module=_MODULE,
        signal=signal,
        units={name: unit.value for name, unit in units.items()},
        generators=sorted({f"{_generator(config, u)}_generator" for u in ("reader", "writer")}),
        limits={name: _limits(config, name, signal) for name in units},
        slots={name: find(f"dispatcher.{name}_scoreboard.blocking")[0] for name in units},
        cycle_classes=CYCLE_CLASSES,
        sampled=SAMPLED,
        ub_ports={name: port for name, (_, port) in ub_ports(config).items()},
        ordinals={name: _ordinal(config, name, signal) for name in ub_ports(config)},
        rams=ram_count(config),
        row_bytes=ram_bytes(config),
    )
    return Watcher(_MODULE, text)


def _ordinal(config: Config, port: str, signal: Callable[[str], str]) -> str:
    """Which of its unit's commands, from 1, is writing through a port of the buffer."""
    unit = ub_ports(config)[port][0].name.lower()
    oldest = f"{unit}_completed + {signal(f'dispatcher.{unit}_scoreboard.busy')}"
    if unit != "reader" or not has_loader(config) or config.commands_in_flight == 1:
        return oldest
    slot = signal(f"reader.reorder.slots{int(port == 'loader_tile')}.o__payload")
    return (
        f"{oldest} + ({slot} - {signal('reader.reorder.head')} & {config.commands_in_flight - 1})"
    )


def _limits(config: Config, unit: str, signal: Callable[[str], str]) -> dict[str, str]:
    """A unit's test for each of `LIMITS`."""
    index = f"{_generator(config, unit)}_index"
    ports = {
        "vector": ("vector_src0", "vector_src1", "vector_aux", "vector_dst"),
        "reader": (index,),
        "writer": (index, "writer_tile"),
    }
    conflicts = [
        f"{signal(f'buffer.{port}_wanted')} && !{signal(f'buffer.{port}_granted')}"
        for port in ports[unit]
    ]
    tests = {"work": signal(f"{unit}.control__working"), "setup": "1"}
    if unit != "vector":
        conflicts.append(signal(f"counters.{unit}_activity.stall_bank"))
        fields = {"queue": "stall_queue", "bus": "beat", "memory": "stall_memory"}
        tests |= {
            limit: signal(f"counters.{unit}_activity.{field}") for limit, field in fields.items()
        }
    if unit != "vector" and config.address_generators == 1:
        owned, owner = (signal(f"shared_generator.owners.o__{n}") for n in ("valid", "payload"))
        tests["generator"] = f"{owned} && {owner} == {int(unit == 'reader')}"
    return dict.fromkeys(LIMITS, "0") | tests | {"bank": _any(conflicts)}


def _generator(config: Config, unit: str) -> str:
    return "shared" if config.address_generators == 1 else unit


def _any(conditions: Iterable[str]) -> str:
    return f"({' || '.join(conditions)})"
