"""Finding the lane's signals in its Verilog, by the names that they have in waves."""

import re
from dataclasses import dataclass

from veclane.hdl.symbols import NO_PROBES, TOP

_MODULE = re.compile(r"^module \\?(\S+) +\((.*?)^endmodule", re.MULTILINE | re.DOTALL)
_DECLARATION = re.compile(
    r"^ +(?:input |output )?(?:wire|reg) (?:\[(\d+):0\] )?\\?([^\s,;]+)", re.MULTILINE
)
_PROBE = re.compile(r"wire (?:\[(\d+):0\] )?\\?(\S+) += ([^;]*);")
_IDENTIFIER = re.compile(r"\\\S+\s|(?<![\w'])[A-Za-z_][\w$]*")


@dataclass(frozen=True)
class Signal:
    width: int
    expression: str
    """Its value, for a module beside the lane."""


class Signals:
    """A probe is replaced by its definition, so that a simulator can do without the probes."""

    def __init__(self, verilog: str) -> None:
        self._texts: dict[str, str] = dict(_MODULE.findall(verilog))
        self._modules: dict[str, dict[str, tuple[int, str]]] = {}

    def find(self, name: str) -> Signal:
        """``name`` is a path of instances below the top module, and then a signal."""
        parts = name.removeprefix(f"{TOP}.").split(".")
        for depth in reversed(range(len(parts))):
            module, local = ".".join([TOP, *parts[:depth]]), ".".join(parts[depth:])
            if module in self._texts and local in self._declared(module):
                width, value = self._declared(module)[local]
                if _has_namesake(local, self._declared(module)):
                    raise ValueError(f"the lane has several signals {name}")
                return Signal(width, _within(parts[:depth], value))
        raise ValueError(f"the lane has no signal {name}")

    def _declared(self, module: str) -> dict[str, tuple[int, str]]:
        if module not in self._modules:
            logic, _, probes = self._texts[module].partition(f"`ifndef {NO_PROBES}")
            found = [(top, name, f"\\{name} ") for top, name in _DECLARATION.findall(logic)]
            self._modules[module] = {
                name: (int(top or 0) + 1, re.sub(r"\s+", " ", value))
                for top, name, value in found + _PROBE.findall(probes)
            }
        return self._modules[module]


def _has_namesake(name: str, declared: dict[str, tuple[int, str]]) -> bool:
    """A module also holds its instances' ports, and numbers signals of one name in no set order."""
    signal, dot, field = name.partition(".")
    pattern = re.compile(rf"{re.escape(signal)}(\$\d+)?{re.escape(dot + field)}")
    values = {
        value.strip("\\ ") for each, (_, value) in declared.items() if pattern.fullmatch(each)
    }
    return len(values) > 1


def _within(instances: list[str], expression: str) -> str:
    path = ".".join([TOP, *(f"\\{instance} " for instance in instances)])
    return _IDENTIFIER.sub(lambda name: f"{path}.{name[0]}", expression)
