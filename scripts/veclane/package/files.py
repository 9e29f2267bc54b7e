"""What ``veclane generate`` writes."""

import re
from dataclasses import asdict
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from veclane.hdl.generate import waivers
from veclane.hdl.hierarchy import Verilog
from veclane.hdl.symbols import TOP
from veclane.isa.config import Config
from veclane.sim.user_verilog import renamed

from . import hardware, software, vectors

#: The end of each file's name, after the name of the top module. Each has a template.
_RENDERED = ("_inst.vh", "_rams.csv", "_tb.v", ".core", ".rdl", ".h")


def files(config: Config, verilog: Verilog, name: str = TOP) -> dict[str, str]:
    """The text of each file by its name, for a top module ``name``.

    ``verilog`` is that of ``config``, as `veclane.hdl.generate` gives it.
    """
    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["hex"] = lambda value, digits=1: f"{value:0{digits}x}"
    environment.tests["matches"] = lambda text, pattern: bool(re.search(pattern, text))
    facts = {
        "name": name,
        "version": version("veclane"),
        "config": asdict(config),
        "ports": hardware.ports(config),
        "rams": verilog.rams,
        **software.facts(config),
        **vectors.facts(config),
    }
    texts = {".v": renamed(verilog.text, TOP, name), ".vlt": renamed(waivers(), TOP, name)}
    for end in _RENDERED:
        texts[end] = environment.get_template(f"{TOP}{end}.j2").render(facts)
    return {name + end: text for end, text in texts.items()}
