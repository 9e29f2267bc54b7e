"""Short names for configurations, and the words of a command line that chooses one."""

import shutil
import sys
from dataclasses import asdict
from pathlib import Path

from veclane.isa.config import PRESETS, Config


def describe(config: Config) -> str:
    """The nearest preset, and the fields that differ from it."""
    preset, changes = nearest_preset(config)
    return f"{preset} with {', '.join(changes)}" if changes else preset


def nearest_preset(config: Config) -> tuple[str, list[str]]:
    """Its name, and ``FIELD=VALUE`` for each field that differs."""
    changes = {
        name: [f"{key}={value}" for key, value in asdict(config).items() if value != base[key]]
        for name, base in ((name, asdict(preset)) for name, preset in PRESETS.items())
    }
    nearest = min(changes, key=lambda name: (len(changes[name]), name != "default"))
    return nearest, changes[nearest]


def options_for(config: Config) -> list[str]:
    """The command-line options that choose ``config``."""
    preset, changes = nearest_preset(config)
    return [f"--preset={preset}", *(f"--set={change}" for change in changes)]


def own_command() -> list[str]:
    """What to type, in the user's shell, to start this very veclane."""
    script = Path(sys.executable).with_name("veclane")
    if not script.exists():
        return [sys.executable, "-m", "veclane.cli"]
    return [script.name if shutil.which(script.name) == str(script) else str(script)]
