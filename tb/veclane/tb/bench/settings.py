"""What veclane's own runners tell the bench. Under any other runner, the defaults hold."""

from dataclasses import astuple, dataclass
from typing import Self

import cocotb

from veclane.isa.config import Config

_CONFIG, _NO_BACKDOOR, _FULL = "veclane_config", "veclane_no_backdoor", "veclane_full"


@dataclass(frozen=True)
class Settings:
    config: Config | None = None
    """What the lane's registers must say, if that is known."""
    backdoor: bool = True
    """Use it if the design has one. Otherwise UB is filled and read back with commands."""
    full: bool = False
    """Take the long form of each scenario."""

    def plusargs(self) -> list[str]:
        flags = [_NO_BACKDOOR] * (not self.backdoor) + [_FULL] * self.full
        if self.config:
            flags.append(f"{_CONFIG}={','.join(map('{:d}'.format, astuple(self.config)))}")
        return [f"+{flag}" for flag in flags]

    @classmethod
    def from_plusargs(cls) -> Self:
        given, config = cocotb.plusargs, None
        if isinstance(values := given.get(_CONFIG), str):
            names = Config.__dataclass_fields__
            config = Config.stored(dict(zip(names, map(int, values.split(",")), strict=True)))
        return cls(config, _NO_BACKDOOR not in given, _FULL in given)
