"""The configurations that a regression visits when none is chosen."""

import random
from contextlib import suppress

from veclane.isa.config import PRESETS, Config

#: None stands for a random configuration.
_ROTATION = ("tiny", None, "default", None, "fpga", None, "wide", None)
#: Seeds share the random configurations for this long, which spreads the cost of a build.
_SEEDS_A_SET = 512

#: Each field's least value, and others that build in reasonable time.
_CHOICES = {
    "width": (8, 8, 16, 32, 64, 128),
    "bus_bytes": (8, 8, 16, 32, 64),
    "lanes": (1, 2, 2, 4, 4, 8),
    "ub_bytes": (1024, 2048, 4096, 16384, 65536),
    "ub_banks": (1, 2, 4, 8, 16),
    "outstanding": (1, 2, 3, 7, 16, 100, 1024),
    "cache_lines": (0, 2, 4, 16, 64, 256),
    "address_bits": (24, 31, 32, 33, 40, 48, 63),
    "commands_in_flight": (1, 2, 4, 8),
    "address_generators": (1, 2),
    "arithmetic": (False, True, True),
    "arithmetic_width": (8, 16, 256, 256),
    "max_burst": (1, 2, 4, 16, 256, 256),
}


def config_of(seed: int) -> Config:
    """A preset for an even seed, and a random legal configuration for an odd one."""
    slot = seed % len(_ROTATION)
    if name := _ROTATION[slot]:
        return PRESETS[name]
    rng = random.Random(f"config {seed // _SEEDS_A_SET} {slot}")
    while True:
        with suppress(ValueError):
            return Config(**{field: rng.choice(values) for field, values in _CHOICES.items()})
