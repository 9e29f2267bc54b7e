"""The lane's ports, as a list."""

from dataclasses import dataclass

from amaranth import Shape
from amaranth.lib.wiring import In

from veclane.hdl.ports import top_signature
from veclane.isa.config import Config


@dataclass(frozen=True)
class Port:
    name: str
    width: int
    is_input: bool

    @property
    def range(self) -> str:
        """What stands before the name in a declaration."""
        return f"[{self.width - 1}:0] " if self.width > 1 else ""


def ports(config: Config) -> list[Port]:
    """The clock and the reset, then the other ports channel by channel."""
    members = top_signature(config).members
    return [
        Port("clk", 1, is_input=True),
        Port("rst", 1, is_input=True),
        *(Port(name, Shape.cast(m.shape).width, m.flow is In) for name, m in members.items()),
    ]
