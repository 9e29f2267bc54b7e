"""Short names for configurations."""

from dataclasses import asdict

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
