"""What the scenarios, which run inside the simulator, are told of their run."""

import json
import os
from dataclasses import asdict, dataclass
from typing import Self

from veclane.isa.config import Config

_VARIABLE = "VECLANE_BENCH"


@dataclass(frozen=True)
class Settings:
    config: Config
    backdoor: bool = True
    """Without one, as in a netlist, UB is filled and read back with commands."""
    full: bool = False
    """Take the long form of each scenario."""

    def environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def received(cls) -> Self:
        values = json.loads(os.environ[_VARIABLE])
        return cls(**values | {"config": Config(**values["config"])})
