"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Preset = Annotated[
    str | None,
    Option("--preset", metavar="NAME", help="The hardware: tiny, default or wide."),
]
ConfigFile = Annotated[
    Path | None,
    Option("--config", metavar="FILE.toml", help="Fields of Config that change the preset."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="FIELD=VALUE", help="Change a field of Config. May be repeated."),
]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
