"""A design as words and statements: what is read from Amaranth, simplified and written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(eq=False)
class Node:
    """A word with one driver. A plain `Node` is an input of the design, or a RAM's output."""

    scope: "Scope"
    width: int

    def reads(self) -> Iterable["Bits"]:
        """What its value depends on within a cycle."""
        return ()


class Run(NamedTuple):
    """Adjacent bits of a node."""

    node: Node
    start: int
    width: int


class Constant(NamedTuple):
    value: int
    width: int


#: A concatenation, lowest bits first.
Bits = tuple[Run | Constant, ...]


class Assign(NamedTuple):
    target: Run
    value: Bits


class Switch(NamedTuple):
    """Takes the first case with a pattern, of ``0``, ``1`` and ``-``, that matches ``test``."""

    test: Bits
    patterns: tuple[tuple[str, ...], ...]
    bodies: list["Body"]


Body = list[Assign | Switch]


@dataclass(eq=False)
class Operator(Node):
    symbol: str
    """As in Amaranth's netlist, where the operands are already extended to the same width."""
    operands: tuple[Bits, ...] = ()

    def reads(self) -> Iterable[Bits]:
        return self.operands


@dataclass(eq=False)
class Process(Node):
    """Combinational logic that was written with conditions."""

    body: Body = field(default_factory=list)

    def reads(self) -> Iterable[Bits]:
        return read_by(self.body)


@dataclass(eq=False)
class Register(Node):
    init: int
    clock: Bits = ()
    next: Bits = ()


class Instance(NamedTuple):
    module: str
    name: str
    parameters: dict[str, int]
    inputs: dict[str, Bits]
    outputs: dict[str, Node]


@dataclass(eq=False)
class Scope:
    """One module, which has one instance."""

    name: str
    parent: "Scope | None"
    children: list["Scope"] = field(default_factory=list)
    clocked: dict[Bits, Body] = field(default_factory=dict)
    """What happens at each clock's rising edge. `simplify` gathers it from the registers."""
    instances: list[Instance] = field(default_factory=list)
    signals: dict[str, Bits] = field(default_factory=dict)
    """Everything that has a name here: each signal, followed by its fields."""
    inputs: dict[str, Node] = field(default_factory=dict)
    outputs: dict[str, Bits] = field(default_factory=dict)
    """With ``inputs``, the design's ports. Only the top has them."""

    def walk(self) -> Iterator["Scope"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def lineage(self) -> list["Scope"]:
        """From the top down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def reads(self) -> Iterator[Bits]:
        """All that is read here, other than by nodes."""
        yield from self.signals.values()
        yield from self.outputs.values()
        for instance in self.instances:
            yield from instance.inputs.values()
        for clock, body in self.clocked.items():
            yield clock
            yield from read_by(body)


class Netlist(NamedTuple):
    top: Scope
    nodes: list[Node]
    """Each comes after those that it reads."""


def read_by(body: Body) -> Iterator[Bits]:
    for statement in body:
        if isinstance(statement, Assign):
            yield statement.value
        else:
            yield from (cut(statement.test, n, n + 1) for n in range(width_of(statement.test)))
            for inner in statement.bodies:
                yield from read_by(inner)


def runs(bits: Bits) -> Iterator[Run]:
    return (part for part in bits if isinstance(part, Run))


def whole(node: Node) -> Run:
    return Run(node, 0, node.width)


def width_of(bits: Bits) -> int:
    return sum(part.width for part in bits)


def cut(bits: Bits, start: int, stop: int) -> Bits:
    """``bits[start:stop]``, counting bits."""
    kept: list[Run | Constant] = []
    for part in bits:
        skipped = max(start, 0)
        if (width := min(stop, part.width) - skipped) > 0:
            if isinstance(part, Run):
                kept.append(Run(part.node, part.start + skipped, width))
            else:
                kept.append(Constant((part.value >> skipped) % (1 << width), width))
        start, stop = start - part.width, stop - part.width
    return tuple(kept)
