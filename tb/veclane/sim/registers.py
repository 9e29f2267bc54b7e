"""Reading the lane's registers, and telling from them which lane it is."""

from dataclasses import asdict, fields

from veclane.isa.config import Config
from veclane.isa.registers import IDENTITY, REGISTERS, Features, config_register

from .buses import Buses
from .errors import SimulationError, WrongRelease

#: A register's name, or its offset.
Register = str | int


def offset_of(register: Register) -> int:
    if isinstance(register, str) and register not in REGISTERS:
        raise ValueError(f"unknown register {register!r}: choose from {', '.join(REGISTERS)}")
    return REGISTERS[register].offset if isinstance(register, str) else register


async def read_register(buses: Buses, register: Register) -> int:
    return _value(buses, register, await buses.read(offset_of(register)))


async def poll_register(buses: Buses, register: Register, mask: int, cycles: int) -> int:
    """The last value of a `Buses.poll`."""
    return _value(buses, register, await buses.poll(offset_of(register), mask, cycles))


async def identify(buses: Buses, expected: Config | None) -> Config:
    """The lane's configuration. Raises unless it is of this release, and the ``expected`` one."""
    features, response = _answered(buses, "FEATURES", await buses.read(offset_of("FEATURES")))
    if response or features | Features.ARITHMETIC != ~Features(0):
        if (identity := await read_register(buses, "ID")) != IDENTITY:
            raise SimulationError(f"the design is no lane: its ID register holds {identity:#x}")
        raise WrongRelease.of("0.1.0" if response else None)
    names = [field.name for field in fields(Config)]
    values = {name: await read_register(buses, config_register(name)) for name in names}
    for name, value in asdict(expected).items() if expected else ():
        if values[name] != value:
            raise SimulationError(
                f"the design's {config_register(name)} register holds {values[name]}, "
                f"not {value}: it was not generated from this Config"
            )
    return Config.stored(values)


def _value(buses: Buses, register: Register, answer: tuple[int, int] | None) -> int:
    value, response = _answered(buses, register, answer)
    if response:
        raise SimulationError(f"reading register {register} got the AXI error response {response}")
    return value


def _answered(buses: Buses, register: Register, answer: tuple[int, int] | None) -> tuple[int, int]:
    if answer:
        return answer
    cycle = buses.activity().cycle
    raise SimulationError(
        f"in cycle {cycle}, no answer to an AXI4-Lite read of register {register}"
    )
