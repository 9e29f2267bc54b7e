"""What a driver does with the lane: check it, feed it, wait for it and read its registers."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import asdict
from math import prod

from veclane.isa.command import Command, Form, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.program import FaultRecord
from veclane.isa.registers import (
    COUNTERS,
    IDENTITY,
    REGISTER_BITS,
    REGISTERS,
    Control,
    Status,
    config_register,
    counter_register,
)
from veclane.isa.types import REPEAT_BYTES

from .errors import BusViolation, SimulationError
from .protocol import REGISTER_PATIENCE, WATCHED, Activity, Ask

#: The quiet cycles after which to look at STATUS: an eighth of the run so far, within these.
_LEAST_PATIENCE, _MOST_PATIENCE = 16, 1024

#: Far more cycles than the lane spends on a command, besides sweeping its cache, or an element.
_COMMAND_CYCLES = 2000
_ELEMENT_CYCLES = 32


class Host:
    """Drives a lane that is out of reset, through a bench."""

    def __init__(self, ask: Ask, config: Config, cycles_a_request: int) -> None:
        self._ask = ask
        self._cycles_a_request = cycles_a_request
        self.config = config
        self._command_cycles = most_cycles([], config)

    def read(self, register: str) -> int:
        try:
            value, response = self._ask("read", REGISTERS[register].offset)
        except BusViolation:
            raise
        except SimulationError as error:
            raise SimulationError(f"{error} (while reading {register})") from None
        if response:
            raise SimulationError(f"reading {register} got the AXI error response {response}")
        return value

    def write(self, register: str, value: int) -> None:
        """Queue a write, which takes place in the next `wait`."""
        self._ask("write", REGISTERS[register].offset, int(value))

    def push(self, packet: bytes) -> None:
        """Queue a command for the registers."""
        *words, last = struct.unpack(f"<{8 * len(packet) // REGISTER_BITS}I", packet)
        for word in words:
            self.write("COMMAND_DATA", word)
        self.write("COMMAND_LAST", last)

    def clear(self) -> None:
        """Clear the counters of an idle lane, and its fault if it has one."""
        self.write("CONTROL", Control.CLEAR_FAULT | Control.CLEAR_COUNTERS)
        step = ("advance", _LEAST_PATIENCE, _LEAST_PATIENCE)
        first = seen = Activity(*self._ask(*step))
        while seen.open_register_writes:
            if seen.effort > first.effort + REGISTER_PATIENCE:
                raise SimulationError("no answer to an AXI4-Lite write of CONTROL")
            seen = Activity(*self._ask(*step))
        if self._status():
            raise SimulationError(f"STATUS is {self._status().name} after CLEAR_FAULT")

    def require_config(self) -> None:
        """Refuse a design that is not the lane that the configuration describes."""
        fields = {config_register(name): value for name, value in asdict(self.config).items()}
        for register, expected in {"ID": IDENTITY, **fields}.items():
            if (actual := self.read(register)) != expected:
                raise SimulationError(
                    f"the design's {register} register holds {actual}, not {expected}: "
                    "it was not generated from this Config by this release"
                )

    def wait(
        self, commands: Sequence[Command], streamed: int, show: Callable[[Activity], None]
    ) -> Activity:
        """Run until the lane has taken every command and is idle, or else say why it is not.

        ``streamed`` of the commands come on the stream, and the others are pushed.
        """
        most_effort = most_cycles(commands, self.config)
        work, worked_at, patience = None, 0, _LEAST_PATIENCE
        while True:
            seen = Activity(*self._ask("advance", self._cycles_a_request, patience))
            show(seen)
            if seen.quiet >= patience:
                all_taken = seen.commands_sent == streamed and not seen.open_register_writes
                if Status.BUSY not in self._status() and all_taken:
                    if seen.open_reads or seen.open_writes or seen.beats_without_address:
                        raise self._stuck("went idle in mid-transaction", seen, streamed)
                    return seen
                # Work inside UB shows on no port, but it does in these counters.
                if work != (work := (self._count("working"), self._count("commands"))):
                    worked_at = seen.cycle
                if (still := min(seen.quiet, seen.cycle - worked_at)) > self._command_cycles:
                    raise self._stuck(f"hung: nothing moved in {still} cycles", seen, streamed)
            if seen.effort > most_effort:
                problem = "is livelocked: it has run far longer than its commands can take"
                raise self._stuck(problem, seen, streamed)
            patience = min(max(seen.cycle // 8, _LEAST_PATIENCE), _MOST_PATIENCE)

    def counters(self) -> dict[str, int]:
        return {name: self._count(name) for name in COUNTERS}

    def fault(self, numbers: range) -> FaultRecord | None:
        """The fault that an idle lane has stopped at, if any, in the commands of those numbers."""
        faulted = Status.FAULT in self._status()
        if (irq := Activity(*self._ask("advance", 1, 1)).level("irq")) != faulted:
            raise SimulationError(f"irq is {irq}, but STATUS.FAULT is {faulted:d}")
        if not faulted:
            return None
        cause, command = self.read("FAULT_CAUSE"), self.read("FAULT_COMMAND")
        if cause == Fault.NONE or cause not in list(Fault) or command not in numbers:
            raise SimulationError(
                f"the lane reports an impossible fault: cause {cause}, "
                f"in command {command - numbers.start} of {len(numbers)}"
            )
        address = self.read("FAULT_ADDRESS_HIGH") << REGISTER_BITS | self.read("FAULT_ADDRESS_LOW")
        position = command - numbers.start
        return FaultRecord(Fault(cause), position, address if Fault(cause).has_address else None)

    def _status(self) -> Status:
        return Status(self.read("STATUS"))

    def _count(self, counter: str) -> int:
        return self.read(counter_register(counter))

    def _stuck(self, problem: str, seen: Activity, commands: int) -> SimulationError:
        status = self._status()
        return SimulationError(
            f"by cycle {seen.cycle}, the lane {problem}\n"
            f"  waiting for: {_awaited(status, seen, commands)}\n"
            f"  STATUS: {status.name or 0}\n"
            f"  commands: {seen.commands_sent} of {commands} sent, "
            f"{self._count('commands')} completed\n"
            f"  open AXI transactions: {seen.open_reads} reads, {seen.open_writes} writes, "
            f"{seen.beats_without_address} write beats without an address\n"
            f"  ports: {' '.join(f'{port}={seen.level(port)}' for port in WATCHED)}"
        )


def most_cycles(commands: Sequence[Command], config: Config) -> int:
    """Far more cycles than commands can take, besides those spent in waiting for the memory."""
    # A command that is larger than one bit for each element of UB faults at once.
    elements = sum(min(_elements(command), 8 * config.ub_bytes) for command in commands)
    command_cycles = _COMMAND_CYCLES + 2 * config.cache_lines
    return (1 + len(commands)) * command_cycles + elements * _ELEMENT_CYCLES


def _elements(command: Command) -> int:
    head, body = command.head, command.body
    if not isinstance(body, VectorBody):
        return prod(axis.size for axis in command.axes)
    if head.opcode == Opcode.COMPARES and head.form != Form.COUNT:
        return body.rows * REPEAT_BYTES
    return max(body.rows, 1) * max(body.count, 1)


def _awaited(status: Status, seen: Activity, commands: int) -> str:
    if seen.open_reads and not seen.level("m_axi_rready"):
        return "the lane to take read data"
    if seen.open_writes:
        return "the lane to send write data, or to take a write response"
    if seen.beats_without_address:
        return "the lane to send a write address"
    if units := status & (Status.VECTOR | Status.READER | Status.WRITER):
        return f"a command to complete in {units.name}"
    if seen.commands_sent < commands:
        return f"the lane to accept command {seen.commands_sent}"
    if seen.open_register_writes:
        return "the lane to answer a write to a register"
    return "STATUS.BUSY to fall"
