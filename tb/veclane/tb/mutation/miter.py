"""Joining a mutant and the unchanged lane into a miter, whose outputs say where they differ.

The two share all that the mutant cannot reach, which leaves ABC a small part of the lane.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from .mutants import SWITCH


class Reach(NamedTuple):
    """How many registers, one after the other, a miter follows from the mutated bit."""

    ahead: int
    """The mutant has its own copy of these. The inputs of the next ones must not differ."""
    behind: int
    """These feed what is compared. Earlier ones may hold any value in any cycle."""
    block: str = ""
    """It follows only the registers of this block, or else all."""


@dataclass(frozen=True)
class Gates:
    """An and-inverter graph. A literal is twice its node's number, plus 1 if it is inverted."""

    switches: dict[int, int]
    """The input node of each mutant."""
    outputs: list[int]
    registers: dict[int, int]
    """The next value of each. They start as 0."""
    ands: dict[int, tuple[int, int]]
    readers: dict[int, list[int]]
    names: dict[int, str]
    """Of the registers."""

    @classmethod
    def read(cls, aiger: str) -> Self:
        """From the ASCII form of AIGER, with its table of symbols."""
        lines = iter(aiger.splitlines())
        counts = map(int, next(lines).split()[2:6])
        inputs, latches, outputs, gates = (
            [tuple(map(int, next(lines).split())) for _ in range(count)] for count in counts
        )
        switches, names = {}, {}
        for place, _, name in (line.partition(" ") for line in lines):
            if place[0] == "i" and name.startswith(SWITCH):
                switches[int(name.removeprefix(SWITCH))] = inputs[int(place[1:])][0] // 2
            elif place[0] == "l":
                names[latches[int(place[1:])][0] // 2] = name
        readers = defaultdict(list)
        for node, *operands in *latches, *gates:
            for operand in operands:
                readers[operand // 2].append(node // 2)
        registers = {node // 2: value for node, value in latches}
        ands = {node // 2: (a, b) for node, a, b in gates}
        return cls(switches, [output for (output,) in outputs], registers, ands, readers, names)


def miter(gates: Gates, number: int, reach: Reach) -> str:
    """In BLIF. If its outputs are 0 in every cycle, the mutant changes no output of the lane."""
    switch = gates.switches[number]
    followed = {node for node in gates.registers if reach.block in gates.names.get(node, "")}
    copied, bordering = _fan_out(gates, switch, followed, reach.ahead)
    compared = {gates.registers[node] for node in bordering}
    compared |= {output for output in gates.outputs if output // 2 in copied}
    nodes = sorted({literal // 2 for literal in compared})
    kept, free = _fan_in(gates, nodes, copied, followed, reach.behind)
    zeros = {0, *gates.switches.values()}

    def changed(node: int) -> str:
        return f"m{node}" if node in copied else f"n{node}"

    lines = [
        ".model miter",
        ".inputs any",
        ".outputs never",
        ".names never",
        f".names m{switch}",
        "1",
    ]
    lines += [f".names n{node}" if node in zeros else f".inputs n{node}" for node in sorted(free)]
    for node in sorted(kept):
        lines += _defined(gates, node, "n{}".format)
        if node in copied:
            lines += _defined(gates, node, changed)
    for node in nodes:
        lines += [f".outputs d{node}", f".names n{node} m{node} d{node}", "01 1", "10 1"]
    return "\n".join([*lines, ".end\n"])


def _defined(gates: Gates, node: int, name: Callable[[int], str]) -> Iterator[str]:
    is_register = node in gates.registers
    operands = [gates.registers[node]] if is_register else gates.ands[node]
    result = name(node) + "_next" * is_register
    yield f".names {' '.join(name(operand // 2) for operand in operands)} {result}"
    yield "".join("10"[operand % 2] for operand in operands) + " 1"
    if is_register:
        yield f".latch {result} {name(node)} 0"


def _fan_out(
    gates: Gates, switch: int, followed: set[int], stages: int
) -> tuple[set[int], set[int]]:
    """The nodes within that many registers of the switch, and the registers that come next."""
    reached, bordering, pending = {switch}, set[int](), [switch]
    for stage in range(stages + 1):
        if stage:
            pending = list(bordering & followed)
            reached, bordering = reached.union(pending), bordering - followed
        while pending:
            for reader in gates.readers.get(pending.pop(), ()):
                if reader not in reached and reader in gates.registers:
                    bordering.add(reader)
                elif reader not in reached:
                    reached.add(reader)
                    pending.append(reader)
    return reached, bordering


def _fan_in(
    gates: Gates, nodes: list[int], copied: set[int], followed: set[int], stages: int
) -> tuple[set[int], set[int]]:
    """What ``nodes`` depend on, through that many registers that are not copied, and its inputs."""
    kept, free, pending = set[int](), set[int](), list(nodes)
    for stage in range(stages + 1):
        if stage:
            registers = free & followed
            kept, free = kept | registers, free - registers
            pending = [gates.registers[node] // 2 for node in registers]
        while pending:
            if (node := pending.pop()) in kept:
                continue
            if node in gates.ands:
                kept.add(node)
                pending += (operand // 2 for operand in gates.ands[node])
            elif node in gates.registers and node in copied:
                kept.add(node)
                pending.append(gates.registers[node] // 2)
            else:
                free.add(node)
    return kept, free
