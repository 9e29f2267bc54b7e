"""A netlist as Verilog modules: their ports, names and declarations."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..hierarchy import Module, Ram, Signal, Verilog
from ..symbols import NO_PROBES, RAM
from .names import Namespace, identifier
from .netlist import (
    Assign,
    Bits,
    Netlist,
    Node,
    Operator,
    Process,
    Register,
    Scope,
    runs,
    whole,
    width_of,
)
from .syntax import Syntax, can_stand_in

#: An ``always @*`` block waits for a change, which the initial values of registers are not.
_TIME_ZERO = "time_zero"
_LINE_WIDTH = 100


def write(netlist: Netlist) -> Verilog:
    modules = dict(_Module(netlist.top, _Wiring(netlist), (netlist.top.name,)).described())
    names = Counter(module.name for module in modules.values())
    if twice := [name for name, count in names.items() if count > 1]:
        raise ValueError(f"two instances would have a module called {twice[0]}: rename one")
    return Verilog("\n".join(module.text for module in modules.values()), modules)


class _Wiring:
    """Where each node is needed. One that leaves its module goes whole, as a port of its own."""

    def __init__(self, netlist: Netlist) -> None:
        self.own: dict[Scope, list[Node]] = defaultdict(list)
        self.ports: dict[Scope, dict[Node, str]] = defaultdict(dict)
        self._whole_reads: Counter[Node] = Counter()
        self._need_wires: set[Node] = set()
        for node in netlist.nodes:
            self.own[node.scope].append(node)
        for scope in netlist.top.walk():
            self._note(scope, scope.reads())
            self._note(scope, (bits for node in self.own[scope] for bits in node.reads()))
            named = (*scope.signals.values(), *_read_in_every_cycle(scope))
            self._need_wires |= {run.node for bits in named for run in runs(bits)}

    def is_inline(self, node: Node) -> bool:
        """Whether it is written in the one place that reads it, and has no wire."""
        alone = self._whole_reads[node] == 1 and node not in self._need_wires
        return alone and isinstance(node, Operator) and can_stand_in(node)

    def _note(self, reader: Scope, values: Iterable[Bits]) -> None:
        for bits in values:
            for run in runs(bits):
                self._whole_reads[run.node] += 1
                if run.width < run.node.width or run.node.scope is not reader:
                    self._need_wires.add(run.node)
                if run.node.scope is not reader and run.node not in self.ports[reader]:
                    self._route(run.node, reader)

    def _route(self, node: Node, reader: Scope) -> None:
        sources, sinks = node.scope.lineage(), reader.lineage()
        for scope in sources + sinks:
            if (scope in sources) != (scope in sinks):
                self.ports[scope][node] = "output" if scope in sources else "input"


def _read_in_every_cycle(scope: Scope) -> Iterator[Bits]:
    """These get wires, which a simulator works out only when something changes."""
    for body in scope.clocked.values():
        yield from (each.value if isinstance(each, Assign) else each.test for each in body)


class _Module:
    def __init__(self, scope: Scope, wiring: _Wiring, path: tuple[str, ...]) -> None:
        self._scope, self._path, self._name = scope, path, "_".join(path)
        self._nodes, self._ports = wiring.own[scope], wiring.ports[scope]
        self._space = space = Namespace()
        for fixed in (*scope.inputs, *scope.outputs, _TIME_ZERO):
            space.claim(fixed)
        self._children: dict[str, _Module] = {}
        for child in scope.children:
            instance = space.claim(child.name)
            self._children[instance] = _Module(child, wiring, (*path, instance))
        self._instances = {space.claim(each.name): each for each in scope.instances}

        from_children = [node for child in self._children.values() for node in child._ports]
        present = dict.fromkeys([*self._ports, *self._nodes, *from_children])
        self._wires = [node for node in present if not wiring.is_inline(node)]
        self._names = {node: name for name, node in scope.inputs.items()}
        self._probes: dict[str, Bits] = {}
        self._name_wires()

        terms = {node: identifier(name) for node, name in self._names.items()}
        self._terms, self._syntax = terms, Syntax(terms)
        for node in self._nodes:
            if isinstance(node, Operator) and node not in terms:
                terms[node] = f"({self._syntax.operation(node)})"

    def _name_wires(self) -> None:
        """A wire takes the name of the first signal that is just that wire. The rest are probes."""
        scope, space = self._scope, self._space
        unnamed: dict[Bits, Node] = {
            (whole(node),): node for node in self._wires if node not in self._names
        }
        renamed: dict[str, str] = {}
        for wish, bits in scope.signals.items():
            if wish in scope.inputs or wish in scope.outputs:
                continue
            signal, dot, field = wish.partition(".")
            name = space.claim(renamed[signal] + dot + field if signal in renamed else wish)
            renamed.setdefault(wish, name)
            if bits in unnamed:
                self._names[unnamed.pop(bits)] = name
            else:
                self._probes[name] = bits
        for node in unnamed.values():
            self._names[node] = space.anonymous()

    def described(self) -> Iterator[tuple[str, Module]]:
        """This module and all below it, each with its path."""
        ports = ",\n".join(f"    {port}" for port in self._port_list())
        lines = [*self._declarations(), *self._logic(), *self._submodules(), *self._probe_wires()]
        body = "".join(f"{_wrapped(f'  {line}')}\n" for line in lines)
        text = f"module {identifier(self._name)} (\n{ports}\n);\n{body}endmodule\n"
        rams = tuple(
            Ram(".".join([*self._path[1:], name]), *instance.parameters.values())
            for name, instance in self._instances.items()
            if instance.module == RAM
        )
        yield ".".join(self._path[1:]), Module(self._name, text, self._signals(), rams)
        for child in self._children.values():
            yield from child.described()

    def _signals(self) -> dict[str, Signal]:
        def reference(name: str) -> str:
            return ".".join(map(identifier, (*self._path, name)))

        scope, signals = self._scope, {}
        for node, name in self._names.items():
            direction = "input" if name in scope.inputs else None
            signals[name] = Signal(node.width, reference(name), reference(name), direction)
        for name, bits in scope.outputs.items():
            signals[name] = Signal(width_of(bits), reference(name), reference(name), "output")
        from_outside = Syntax({node: reference(name) for node, name in self._names.items()})
        for name, bits in self._probes.items():
            signals[name] = Signal(width_of(bits), reference(name), from_outside.value(bits))
        return signals

    def _port_list(self) -> Iterator[str]:
        for node in self._scope.inputs.values():
            yield f"input {self._declaration(node)}"
        for name, bits in self._scope.outputs.items():
            yield f"output wire {_range(width_of(bits))}{identifier(name)}"
        for node, direction in self._ports.items():
            yield f"{direction} {self._declaration(node)}"

    def _declarations(self) -> Iterator[str]:
        ports = {*self._ports, *self._scope.inputs.values()}
        yield from (f"{self._declaration(node)};" for node in self._wires if node not in ports)
        if any(isinstance(node, Process) for node in self._nodes):
            yield f"reg {_TIME_ZERO};"
            yield f"initial {_TIME_ZERO} = 1'h0;"

    def _declaration(self, node: Node) -> str:
        name, own = f"{_range(node.width)}{self._terms[node]}", node.scope is self._scope
        if own and isinstance(node, Register):
            return f"reg {name} = {node.width}'h{node.init:x}"
        return f"reg {name}" if own and isinstance(node, Process) else f"wire {name}"

    def _logic(self) -> Iterator[str]:
        syntax = self._syntax
        for node in self._nodes:
            if isinstance(node, Operator) and node in self._names:
                yield f"assign {self._terms[node]} = {syntax.operation(node)};"
            elif isinstance(node, Process):
                yield "always @* begin"
                yield f"  if ({_TIME_ZERO}) begin end"
                yield from syntax.statements(node.body, "=")
                yield "end"
        for clock, body in self._scope.clocked.items():
            yield f"always @(posedge {syntax.operand(clock)}) begin"
            yield from syntax.statements(body, "<=")
            yield "end"
        for name, bits in self._scope.outputs.items():
            yield f"assign {identifier(name)} = {syntax.value(bits)};"

    def _submodules(self) -> Iterator[str]:
        for name, child in self._children.items():
            ports = {child._names[node]: self._terms[node] for node in child._ports}
            yield f"{identifier(child._name)} {identifier(name)} ({_connections(ports)});"
        for name, instance in self._instances.items():
            ports = {port: self._syntax.value(bits) for port, bits in instance.inputs.items()}
            ports |= {port: self._terms[node] for port, node in instance.outputs.items()}
            parameters = _connections({key: f"{n:d}" for key, n in instance.parameters.items()})
            yield f"{instance.module} #({parameters}) {identifier(name)} ({_connections(ports)});"

    def _probe_wires(self) -> Iterator[str]:
        if self._probes:
            yield f"`ifndef {NO_PROBES}"
            for name, bits in self._probes.items():
                wire = f"{_range(width_of(bits))}{identifier(name)}"
                yield f"wire {wire} = {self._syntax.value(bits)};"
            yield "`endif"


def _range(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def _connections(values: dict[str, str]) -> str:
    return ", ".join(f".{identifier(name)}({value})" for name, value in values.items())


def _wrapped(line: str) -> str:
    if len(line) <= _LINE_WIDTH:
        return line
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return textwrap.fill(
        line, _LINE_WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
