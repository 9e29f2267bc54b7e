"""What a cover point is, and the words in which one is written.

A condition is a Verilog expression. A name with a dot in it is a signal of the lane, as waves
show it (``reader.lookup.missing``, ``veclane.irq``), or a `Past`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

Labels = tuple[str, ...]
#: A condition for each label. Several may hold at once.
Choices = Mapping[str, str]
#: One side of a cross. A function gives the choices that are legal after the labels so far.
Side = Choices | Callable[..., Choices]


class CoverPoint:
    """In each cycle in which ``when`` holds, counts each bin whose conditions all hold.

    There is a bin for each way to take one choice from each of ``sides``.
    """

    def __init__(self, name: str, meaning: str, when: str, *sides: Side) -> None:
        self.name, self.meaning = name, meaning
        self.bins: dict[Labels, tuple[str, ...]] = {(): (when,)}
        for side in sides:
            self.bins = {
                (*labels, label): (*conditions, condition)
                for labels, conditions in self.bins.items()
                for label, condition in (side(*labels) if callable(side) else side).items()
            }


@dataclass(frozen=True)
class Past:
    """A register beside the lane that takes ``value`` at ``when``, as ``$past`` with a gate does.

    It starts at 0.
    """

    name: str
    value: str
    when: str = "1"
    width: int = 1

    def __str__(self) -> str:
        return f"past.{self.name}"


def codes(signal: str, members: Iterable[IntEnum]) -> dict[str, str]:
    """A choice for each of ``members``."""
    return {member.name: f"{signal} == {member:d}" for member in members}


def sizes(signal: str, allowed: Iterable[int] = (1, 2, 4, 8)) -> dict[str, str]:
    """A choice for each element size, of a ``signal`` that holds log2 of it."""
    return {f"{8 * size}-bit": f"{signal} == {size.bit_length() - 1}" for size in allowed}


def only(choices: Choices, *labels: str) -> dict[str, str]:
    return {label: choices[label] for label in labels}


def concatenation(bits: Iterable[str]) -> str:
    """The first of ``bits`` is bit 0."""
    return f"{{{', '.join(reversed([*bits]))}}}"


def any_of(conditions: Iterable[str]) -> str:
    return f"({' || '.join(f'({condition})' for condition in conditions)})"


def fires(stream: str) -> str:
    """A transfer on a stream inside the lane."""
    return f"({stream}__valid && {stream}__ready)"


def handshake(channel: str) -> str:
    """A transfer on one of the lane's AXI channels, such as ``m_axi_ar``."""
    return f"(veclane.{channel}valid && veclane.{channel}ready)"


def several(bits: str) -> str:
    """More than one of ``bits`` is set."""
    return f"(({bits} & ({bits} - 1)) != 0)"
