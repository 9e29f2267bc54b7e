"""What software does with the lane: fill its memories, send commands, wait, and read results.

Every bench uses this one driver, on either simulator and with any memory.
"""

import math
import struct
from collections.abc import Sequence

import numpy as np

from veclane.isa.command import Axis, Command, Head, MemoryBody, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import BusError, FaultRecord, Image, Program
from veclane.isa.record import RECORD_BYTES, WORD_BITS
from veclane.isa.registers import COUNTERS, REGISTER_BITS, Control, Mode, Status, counter_register
from veclane.isa.sparse import SparseMemory

from .buses import TRAFFIC, Activity, Buses
from .errors import SimulationError
from .registers import Register, offset_of, poll_register, read_register
from .result import Outcome
from .ring import Ring
from .watchdog import Watchdog, most_cycles

_ONES = (1 << WORD_BITS) - 1
RESET_MASK = Command(Head(opcode=Opcode.SET_MASK), VectorBody(mask_low=_ONES, mask_high=_ONES))

_COMMAND_DATA, _COMMAND_LAST = offset_of("COMMAND_DATA"), offset_of("COMMAND_LAST")
_POLL_CYCLES = 100
_FOLLOW_CYCLES = 2048
_BUSY = int(Status.BUSY)


class Driver:
    """Drives a lane that is out of reset. UB holds ``garbage`` wherever a program has no tensor."""

    #: Without a back door, fill and read back only the part of UB that a program uses.
    skips_unused_ub = False

    def __init__(self, buses: Buses, config: Config, garbage: bytes, *, backdoor: bool) -> None:
        self.buses, self.config, self.garbage = buses, config, garbage
        self.backdoor = buses.backdoor(config) if backdoor else None
        self.next_number = 0
        """What FAULT_COMMAND would call the next command."""
        self._commands: Sequence[Command] = ()
        self.mode = Mode(0)
        self._is_fresh, self._ub_in_use = True, 0

    async def execute(
        self,
        program: Program,
        *,
        pushed: bool = False,
        fetched: bool | Ring = False,
        abort_after: int | None = None,
        closely: bool = False,
    ) -> Outcome:
        """Run a program from its own memories, as if just after a reset. A fault stays pending.

        For ``pushed`` see `send`, and for ``closely`` see `_wait`. Commands that are ``fetched`` go
        through a `Ring`. ABORT is written ``abort_after`` cycles after they have been handed over.
        """
        if pushed and (fetched or abort_after is not None):
            raise ValueError("pushed commands cannot be fetched or aborted too")
        if not self._is_fresh:
            await self._run_own(RESET_MASK)
        await self.fill(program)
        if not self._is_fresh:
            await self._clear(Control.CLEAR_FAULT | Control.CLEAR_COUNTERS)

        started = self.buses.activity().cycle
        ring = self.ring_for(program) if fetched is True else fetched
        if ring:
            await self._feed(ring, program)
        elif pushed and Mode.NO_WAIT in self.mode:
            await self._push_within_room(program.commands)
        else:
            self.send(program.commands, pushed=pushed)
        if abort_after:  # To the harness, a limit of 0 cycles is no limit.
            await self._advance(abort_after, abort_after)
        if abort_after is not None:
            await self.write("CONTROL", Control.ABORT)
        seen = await self._wait(closely)
        fault = await self._fault()
        counters = {name: await self.read(counter_register(name)) for name in COUNTERS}

        first = seen.first_command or started
        observed = {name: getattr(seen, name) for name in TRAFFIC}
        observed |= {"least_cycles": 0, "most_cycles": seen.cycle - first}
        if seen.first_command:
            observed["cycles"] = seen.last_transfer - first
            if self.buses.streams_without_gaps and not fault:
                observed["least_cycles"] = max(seen.last_transfer, seen.last_polled) - first
        image, used = await self.image(), len(program.image.ub)
        if ring:
            ring.remove_from(image.gm)
        return Outcome(Image(image.ub[:used], image.gm), fault, counters, observed, image.ub[used:])

    async def run(self, commands: Sequence[Command], *, pushed: bool = False) -> FaultRecord | None:
        """Run commands on the memories as they are.

        A fault is cleared, and returned with its command numbered within ``commands``.
        """
        self.send(commands, pushed=pushed)
        await self._wait(closely=True)
        fault = await self._fault()
        await self.clear_fault()
        return fault

    async def set_mode(self, mode: Mode) -> None:
        """With DONE_IRQ, each run without a fault must end with STATUS.DONE and ``irq``.

        With NO_WAIT, `execute` pushes no more than QUEUE_ROOM allows, and none may be refused.
        """
        await self.write("MODE", mode)
        self.mode = mode

    def ring_for(self, program: Program, least: int = 0) -> Ring:
        return Ring.beside(program, self.config, seed=self.garbage[:8], least=least)

    async def clear_fault(self) -> None:
        """If an idle lane has one."""
        if self.buses.activity().level("irq"):
            await self._clear(Control.CLEAR_FAULT)

    def send(self, commands: Sequence[Command], *, pushed: bool = False) -> None:
        """Start to send commands on the stream, or ``pushed`` through the registers."""
        self._commands, self._is_fresh = commands, False
        packets = [command.encode() for command in commands]
        self.buses.send([] if pushed else packets)
        if pushed:
            self.buses.post_writes([write for packet in packets for write in _pushes(packet)])

    async def read(self, register: Register) -> int:
        return await read_register(self.buses, register)

    async def write(self, register: Register, value: int) -> None:
        """A push may wait for room in the lane's queue, for as long as the lane is at work."""
        offset, seen, self._is_fresh = offset_of(register), self.buses.activity(), False
        is_push = offset in (_COMMAND_DATA, _COMMAND_LAST)
        limit = math.inf if is_push else seen.active_cycles + most_cycles([], self.config)
        watchdog, started = Watchdog(self.read, self.config, limit, 0), seen.cycle
        self.buses.post_writes([(offset, int(value))])
        while True:
            cycles = _clamp((seen.cycle - started) // 4, 2, 1024)
            if not (seen := await self._advance(cycles, cycles)).open_register_writes:
                return
            await watchdog.check(seen)

    async def fill(self, program: Program) -> None:
        """Set both memories of an idle lane."""
        used = len(program.image.ub)
        ub = program.image.ub + self.garbage[used:]
        in_use = max(used, 1) if self.skips_unused_ub else len(ub)
        if self.backdoor:
            self.backdoor.fill(ub)
        else:
            # All of it the first time, so that no unknown bits are left in it.
            size, carrier = in_use if self._ub_in_use else len(ub), SparseMemory()
            carrier.write(0, np.frombuffer(ub[:size], np.uint8))
            await self._copy_ub(Opcode.LOAD, size, carrier)
        self._ub_in_use = in_use
        self.buses.load_gm(program.image.gm, program.bus_error)

    async def image(self) -> Image:
        """GM and all of UB, of an idle lane."""
        gm = self.buses.read_gm()
        if self.backdoor:
            return Image(self.backdoor.read(), gm)
        size = self._ub_in_use or self.config.ub_bytes
        await self._copy_ub(Opcode.STORE, size, SparseMemory())
        ub = self.buses.read_gm().read(0, size).tobytes()
        self.buses.load_gm(gm, BusError())
        return Image(ub + self.garbage[size:], gm)

    def _begin(self, commands: Sequence[Command]) -> Watchdog:
        """For commands that are handed over a few at a time."""
        self.send([])
        self._commands = commands
        return Watchdog(self.read, self.config, most_cycles(commands, self.config), len(commands))

    async def _push_within_room(self, commands: Sequence[Command]) -> None:
        watchdog = self._begin(commands)
        pushes = [write for command in commands for write in _pushes(command.encode())]
        while pushes:
            words = await self.read("QUEUE_ROOM") * RECORD_BYTES * 8 // REGISTER_BITS
            self.buses.post_writes(pushes[:words])
            del pushes[:words]
            while (seen := await self._advance(_POLL_CYCLES, _POLL_CYCLES)).open_register_writes:
                await watchdog.check(seen)
            await watchdog.check(seen)

    async def _feed(self, ring: Ring, program: Program) -> None:
        """Put each batch of commands in the ring once it has room, until the end or a fault."""
        watchdog = self._begin(program.commands)
        for register, value in ring.settings().items():
            await self.write(register, value)
        for batch in ring.batches(program.commands):
            while ring.room(await self.read("RING_HEAD")) < len(batch):
                if Status.FAULT in await self._status():
                    return
                await watchdog.check(await self._advance(_POLL_CYCLES, _POLL_CYCLES))
            ring.put(gm := self.buses.read_gm(), batch)
            self.buses.load_gm(gm, program.bus_error)
            await self.write("RING_TAIL", ring.tail)

    async def _wait(self, closely: bool) -> Activity:
        """Until the lane has taken what was sent, and is idle.

        To follow it ``closely`` is slower, but shows when the lane finished.
        """
        limit = most_cycles(self._commands, self.config)
        watchdog = Watchdog(self.read, self.config, limit, len(self._commands))
        await (self._follow if closely else self._glance)(watchdog)
        seen = self._activity()
        if seen.open_reads or seen.open_writes or seen.beats_without_address:
            raise await watchdog.failure("went idle in mid-transaction", seen)
        return seen

    async def _follow(self, watchdog: Watchdog) -> None:
        """Read STATUS at each idle cycle."""
        while await poll_register(self.buses, "STATUS", _BUSY, _FOLLOW_CYCLES) & _BUSY:
            await watchdog.check(self._activity())

    async def _glance(self, watchdog: Watchdog) -> None:
        """Read STATUS when the ports have been idle for an eighth of the run so far."""
        started, elapsed = self.buses.activity().cycle, 0
        while True:
            idle_limit = _clamp(elapsed // 8, 16, 1024)
            seen = await self._advance(_clamp(elapsed // 4, 2048, 1 << 17), idle_limit)
            all_taken = not seen.commands_left and not seen.open_register_writes
            may_be_done = all_taken and seen.idle_cycles >= idle_limit
            if may_be_done and Status.BUSY not in await self._status():
                return
            await watchdog.check(seen)
            elapsed = seen.cycle - started

    async def _advance(self, cycles: int, idle_limit: int) -> Activity:
        await self.buses.advance(cycles, idle_limit)
        return self._activity()

    def _activity(self) -> Activity:
        seen = self.buses.activity()
        if response := seen.register_write_error:
            problem = f"a write to a register got the AXI error response {response}"
            raise SimulationError(f"by cycle {seen.cycle}, {problem}")
        return seen

    async def _fault(self) -> FaultRecord | None:
        """The fault at which an idle lane has stopped, if any, in the commands last sent."""
        status, count = await self._status(), len(self._commands)
        finished = Status.DONE if Mode.DONE_IRQ in self.mode and count else Status(0)
        if status not in (finished, Status.FAULT):
            raise SimulationError(f"STATUS of an idle lane is {status.name or 0}")
        self._require_irq(status)
        if status == Status.DONE:
            await self._clear(Control.CLEAR_DONE)
        if status == finished:
            self.next_number += count
            return None
        cause = await self.read("FAULT_CAUSE")
        command = (await self.read("FAULT_COMMAND") - self.next_number) % (1 << REGISTER_BITS)
        last = count if cause == Fault.ABORTED else count - 1
        if cause == Fault.NONE or cause not in list(Fault) or command > last:
            raise SimulationError(
                f"the lane reports an impossible fault: cause {cause}, "
                f"in command {command} of {count}"
            )
        high, low = await self.read("FAULT_ADDRESS_HIGH"), await self.read("FAULT_ADDRESS_LOW")
        self._require_irq(status)
        self.next_number = 0
        address = high << REGISTER_BITS | low if Fault(cause).has_address else None
        return FaultRecord(Fault(cause), command, address)

    async def _clear(self, what: Control) -> None:
        await self.write("CONTROL", what)
        if status := await self._status():
            raise SimulationError(f"STATUS is {status.name} after {what.name}")
        self._require_irq(status)

    async def _status(self) -> Status:
        return Status(await self.read("STATUS"))

    def _require_irq(self, status: Status) -> None:
        """``status`` is that of an idle lane."""
        if (irq := self.buses.activity().level("irq")) != bool(status):
            raise SimulationError(f"irq is {irq}, but STATUS.{status.name or 'FAULT'} is {1 - irq}")

    async def _copy_ub(self, opcode: Opcode, size: int, gm: SparseMemory) -> None:
        """LOAD or STORE the first ``size`` bytes of UB, at address 0 of ``gm``."""
        head = Head(opcode=opcode, rank=1, src1_kind=Source.IMMEDIATE)
        axis = Axis(size=size, stride=1, end=size)
        self.buses.load_gm(gm, BusError())
        await self._run_own(Command(head, MemoryBody(allocation_end=size), (axis,)))

    async def _run_own(self, command: Command) -> None:
        await self.clear_fault()
        self.send([command])
        await self._wait(closely=False)
        if fault := await self._fault():
            op = command.head.opcode.name
            raise SimulationError(f"the bench's own {op} faulted with {fault.cause.name}")


def _pushes(packet: bytes) -> list[tuple[int, int]]:
    *words, last = (word for (word,) in struct.iter_unpack("<I", packet))
    return [*((_COMMAND_DATA, word) for word in words), (_COMMAND_LAST, last)]


def _clamp(value: int, least: int, most: int) -> int:
    return min(max(value, least), most)
