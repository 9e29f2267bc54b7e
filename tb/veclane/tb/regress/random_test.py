"""All that one seed stands for: a kernel, a memory, and what is done to make the lane fault."""

from contextlib import suppress
from dataclasses import dataclass, replace

from veclane.isa.command import Command, Head, MemoryBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.fit import require_fit
from veclane.isa.footprint import has_repeats
from veclane.isa.ops import Opcode
from veclane.isa.program import BusError, Origin, Program
from veclane.isa.registers import MAX_RING_BYTES, REGISTER_BITS, Mode
from veclane.kernel import Kernel, lift, lower
from veclane.model.machine import Machine
from veclane.sim import Memory
from veclane.sim.dram import DEVICES

from ..rules import Packet
from ..stimulus import OPS, Rng, random_kernel
from .host import Host

_LATENCIES = (1, 1, 2, 5, 20, 64, 64, 200)
_STALLS = (0, 0, 0, 0.05, 0.3, 0.6, 0.85)
_DRAM_CHANCE = 0.25
_LONGEST_ABORT_DELAY = 2000
#: Added to a seed, it gives draws that are independent of the kernel's.
_OWN_STREAM = 1 << 64
_CLOCKS_MHZ = (100, 333, 800, 1200)
#: How often a test has each kind of injected fault.
_INJECTIONS = {None: 12, "bad index": 4, "flip": 3, "bus error": 3}
_INDEXED = [opcode.op.method for opcode in Opcode if opcode.is_indexed]
_RANK = Head.layout()["rank"]
_WIDEST_BUS = 128
_ERROR_RESPONSES = (2, 3)
#: With so many places for a ring in GM, the kernel leaves one free.
_LEAST_RING_PLACES = 4096


@dataclass(frozen=True)
class BitFlip:
    """A bit that is inverted on its way to the lane. The command is named by its origin."""

    origin: Origin
    bit: int

    def apply(self, command: Command) -> Command:
        data = bytearray(command.encode())
        data[self.bit // 8] ^= 1 << self.bit % 8
        try:
            return Command.decode(bytes(data))
        except ValueError:
            return Packet.of(bytes(data))


@dataclass(frozen=True)
class RandomTest:
    config: Config
    kernel: Kernel
    memory: Memory
    host: Host = Host()  # noqa: RUF009 (frozen)
    flip: BitFlip | None = None
    bus_error: BusError = BusError()  # noqa: RUF009 (frozen)

    def program(self) -> Program:
        """The kernel, with its injected fault."""
        program, flip = lower(self.kernel), self.flip
        commands = tuple(
            flip.apply(command) if flip and origin == flip.origin else command
            for command, origin in zip(program.commands, program.origins, strict=True)
        )
        return replace(program, commands=commands, bus_error=self.bus_error)


def draw_test(seed: int, config: Config) -> RandomTest:
    """The same test for the same arguments. A command's origin is the seed, and its number."""
    rng = Rng(seed)
    memory = Memory(latency=rng.choice(_LATENCIES), stall=rng.choice(_STALLS), seed=seed)
    memory = _with_dram(Rng(seed + _OWN_STREAM), memory)
    [injection] = rng.choices(list(_INJECTIONS), list(_INJECTIONS.values()))
    pushed = rng.chance(0.05)
    kernel = _kernel(
        rng, config, most=12 if pushed else 24 if injection else 80, injection=injection
    )
    program = lower(kernel)
    origins = (Origin(origin.op, f"seed {seed}", n) for n, origin in enumerate(program.origins))
    kernel = lift(replace(program, origins=tuple(origins)), kernel)

    host = _draw_host(Rng(seed + 2 * _OWN_STREAM), config, pushed=pushed)
    test = RandomTest(config, kernel, memory, host)
    if injection == "flip":
        flip = _flip(rng, lower(kernel), config)
        # In a ring, a wrong rank moves the command's end, which the model cannot know.
        fetched = host.fetched and flip.bit not in range(_RANK.offset, _RANK.offset + _RANK.width)
        return replace(test, flip=flip, host=replace(host, fetched=fetched))
    if injection == "bus error":
        return replace(test, bus_error=_bus_error(rng, lower(kernel)))
    return test


def _with_dram(rng: Rng, memory: Memory) -> Memory:
    """A DRAM answers in clumps, and not at all while it refreshes."""
    if not rng.chance(_DRAM_CHANCE):
        return memory
    return replace(memory, dram=rng.choice(list(DEVICES)), clock_mhz=rng.choice(_CLOCKS_MHZ))


def _kernel(rng: Rng, config: Config, *, most: int, injection: str | None) -> Kernel:
    # A few ops alone keep one unit's queues full, and its commands back to back.
    ops = OPS if rng.chance(0.6) else (rng.choice(_INDEXED), *rng.sample(OPS, 2))
    while True:
        with suppress(ValueError):  # Its tables may outgrow a small address space.
            kernel = random_kernel(
                rng.getrandbits(64),
                ub_bytes=config.ub_bytes,
                address_bits=config.address_bits,
                commands=rng.randint(most // 4, most),
                ops=ops,
                faults=injection == "bad index",
                arithmetic=config.arithmetic,
            )
            require_fit(lower(kernel), config)
            return kernel


def _flip(rng: Rng, program: Program, config: Config) -> BitFlip:
    """One that makes a command MALFORMED, or gives it a UB_RANGE fault."""
    machine, wanted = Machine(program.image, config), rng.choice([Fault.MALFORMED, Fault.UB_RANGE])
    for tries in range(1_000_000):
        number = rng.randrange(len(program.commands))
        command = program.commands[number]
        flip = BitFlip(program.origins[number], rng.randrange(8 * len(command.encode())))
        flipped = flip.apply(command)
        # These faults depend on the command alone, so the machine's state does not matter.
        fault = machine.step(flipped) if _writes_as_before(command, flipped) else None
        if fault and fault.cause == (wanted if tries < 200 else Fault.MALFORMED):
            return flip
    raise AssertionError("every command has reserved bits")


def _writes_as_before(command: Command, flipped: Command) -> bool:
    """A repeat form starts before its fault is found, so it must keep to the same ``dst``."""
    if not has_repeats(flipped):
        return True
    head = flipped.head
    same_head = replace(head, src0=0, src1=0) == replace(command.head, src0=0, src1=0)
    return same_head and getattr(flipped.body, "rows", 0) == getattr(command.body, "rows", 0)


def _bus_error(rng: Rng, program: Program) -> BusError:
    """A few words at or after the pointer of a command, which that command often touches."""
    bodies = [c.body for c in program.commands if isinstance(c.body, MemoryBody)]
    start = rng.choice(bodies).pointer + rng.choice([0, 0, rng.length(1024)]) if bodies else 0
    start -= start % _WIDEST_BUS
    place = range(start, start + _WIDEST_BUS * rng.choice([1, 1, 2, 64]))
    return BusError(place, rng.choice(_ERROR_RESPONSES))


def _draw_host(rng: Rng, config: Config, *, pushed: bool) -> Host:
    largest_ring = min(MAX_RING_BYTES, (1 << config.address_bits) // _LEAST_RING_PLACES)
    return Host(
        pushed=pushed,
        fetched=rng.chance(0.25) and not pushed,
        mode=Mode(Mode.DONE_IRQ * rng.chance(0.3) | Mode.NO_WAIT * rng.chance(0.5)),
        attributes=rng.getrandbits(REGISTER_BITS) if rng.chance(0.3) else None,
        abort_after=1 + rng.length(_LONGEST_ABORT_DELAY) if rng.chance(0.1) else None,
        failed_fetch=rng.getrandbits(16) if rng.chance(0.05) else None,
        ring_bytes=largest_ring >> rng.choice([0, rng.randrange(8)]) if rng.chance(0.2) else 0,
    )
