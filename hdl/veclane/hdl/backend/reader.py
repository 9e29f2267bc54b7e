"""From Amaranth's netlist of bits to one of words."""

from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import Any

from amaranth.utils import exact_log2

from .elaboration import nir
from .netlist import (
    Assign,
    Bits,
    Body,
    Constant,
    Instance,
    Netlist,
    Node,
    Operator,
    Process,
    Register,
    Run,
    Scope,
    Switch,
    runs,
    whole,
    width_of,
)

#: A net is 0, 1, or the number of its cell and of its bit there.
_CONSTANTS = (0, 1)
_first_net = nir.Net.from_cell


def read(netlist: Any) -> Netlist:
    try:
        reader = _Reader(netlist)
    except (CycleError, RecursionError):
        # Amaranth's check names the source lines, but is too slow to run every time.
        netlist.check_comb_cycles()
        raise
    return Netlist(reader.top, reader.nodes)


class _Reader:
    def __init__(self, netlist: Any) -> None:
        self._netlist = netlist
        self._scopes: list[Scope] = []
        self._nodes: dict[int, Node] = {}
        """By their first nets."""
        self._port_starts: dict[int, int] = {}
        """For the nets of cells that have several outputs."""
        self._operators: dict[object, Operator] = {}
        self._drivers = _drivers(netlist)
        self._bits = cache(self._find_bits)

        for module in netlist.modules:
            parent = None if module.parent is None else self._scopes[module.parent]
            self._scopes.append(Scope(module.name[-1], parent))
            if parent:
                parent.children.append(self._scopes[-1])
        self.top = self._scopes[0]
        declared = [self._declare(number, cell) for number, cell in enumerate(netlist.cells)]
        for number, (cell, node) in enumerate(zip(netlist.cells, declared, strict=True)):
            self._define(number, cell, node)
        for scope, module in zip(self._scopes, netlist.modules, strict=True):
            for signal, name in module.signal_names.items():
                for path, field in netlist.signal_fields[signal].items():
                    if field.value:
                        scope.signals[".".join(map(str, (name, *path)))] = self._bits(field.value)
        graph = {node: _sources(node) for node in self._nodes.values()}
        graph |= {node: _sources(node) for node in declared if node}
        try:
            self.nodes = list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            names = ", ".join(name for node in error.args[1][1:] for name in _names(node))
            raise CycleError(f"some bits of a word depend on others, through {names}") from None

    def _declare(self, number: int, cell: Any) -> Node | None:
        """Make a cell's outputs known, since a cell may read those of a later one."""
        scope = self._scopes[cell.module_idx]
        match cell:
            case nir.Top():
                scope.inputs = self._declare_ports(number, scope, cell.ports_i)
                return None
            case nir.Instance(ports_io=both_ways) if not both_ways:
                self._declare_ports(number, scope, cell.ports_o)
                return None
            case nir.Matches() | nir.PriorityMatch():
                return None
            case nir.Operator():
                node = Operator(scope, cell.width, cell.operator)
            case nir.Part(value_signed=False) if cell.stride.bit_count() == 1:
                node = Operator(scope, cell.width, "u>>")
            case nir.AssignmentList():
                node = Process(scope, len(cell.default))
            case nir.FlipFlop(clk_edge="pos", arst=0):
                node = Register(scope, len(cell.data), cell.init)
            case _:
                file, line = cell.src_loc
                raise NotImplementedError(f"{file}:{line}: cannot write this {type(cell).__name__}")
        self._nodes[_first_net(number, 0)] = node
        return node

    def _declare_ports(self, number: int, scope: Scope, ports: Any) -> dict[str, Node]:
        nodes = {}
        for name, (start, width) in ports.items():
            if width:
                first: int = _first_net(number, start)
                self._port_starts |= dict.fromkeys(range(first, first + width), first)
                nodes[name] = self._nodes[first] = Node(scope, width)
        return nodes

    def _define(self, number: int, cell: Any, node: Any) -> None:
        scope, bits = self._scopes[cell.module_idx], self._bits
        match cell:
            case nir.Top():
                scope.outputs = {name: bits(nets) for name, nets in cell.ports_o.items() if nets}
            case nir.Instance():
                inputs = {name: bits(nets) for name, nets in cell.ports_i.items()}
                outputs = {
                    name: self._nodes[_first_net(number, start)]
                    for name, (start, _) in cell.ports_o.items()
                }
                scope.instances += [
                    Instance(cell.type, cell.name, cell.parameters, inputs, outputs)
                ]
            case nir.Operator():
                node.operands = tuple(map(bits, cell.inputs))
                # Later cells read the first of equal operators.
                key = (scope, node.symbol, node.operands)
                self._nodes[_first_net(number, 0)] = self._operators.setdefault(key, node)
            case nir.Part():
                padded = (*cell.value, *[0] * (cell.width - len(cell.value)))
                node.operands = bits(padded), bits((*[0] * exact_log2(cell.stride), *cell.offset))
            case nir.AssignmentList():
                node.body = self._body(node, cell)
            case nir.FlipFlop():
                node.clock, node.next = bits((cell.clk,)), bits(cell.data)

    def _body(self, node: Node, cell: Any) -> Body:
        body: Body = [Assign(whole(node), self._bits(cell.default))]
        for assignment in cell.assignments:
            if assignment.value:
                target = Run(node, assignment.start, len(assignment.value))
                place = _after_switches(self._case(body, assignment.cond))
                place.append(Assign(target, self._bits(assignment.value)))
        return body

    def _case(self, body: Body, condition: Any) -> Body:
        """The place, after all that ``body`` has, for a statement under ``condition``."""
        if condition == 1:
            return body
        choice = self._netlist.cells[condition.cell]
        outer = self._case(body, choice.en)
        cases = [None if net == 1 else self._netlist.cells[net.cell] for net in choice.inputs]
        test = next((self._bits(case.value) for case in cases if case), ())
        anything = ("-" * width_of(test),)
        patterns = tuple(case.patterns if case else anything for case in cases)
        if not (outer and outer[-1][:2] == (test, patterns)):
            outer.append(Switch(test, patterns, [[] for _ in cases]))
        switch = outer[-1]
        assert isinstance(switch, Switch)
        return switch.bodies[condition.bit]

    def _find_bits(self, nets: tuple[Any, ...]) -> Bits:
        def run_key(pair: tuple[int, Any]) -> object:
            position, net = pair
            return None if net in _CONSTANTS else (self._port_starts.get(net), net - position)

        parts: list[Run | Constant] = []
        for key, group in groupby(enumerate(map(self._drivers.get, nets, nets)), run_key):
            run: list[Any] = [net for _, net in group]
            if key is None:
                parts.append(Constant(sum(bit << n for n, bit in enumerate(run)), len(run)))
            else:
                first = self._port_starts.get(run[0]) or _first_net(run[0].cell, 0)
                parts.append(Run(self._nodes[first], run[0] - first, len(run)))
        return tuple(parts)


def _after_switches(body: Body) -> Body:
    """The place for an assignment that overrides all of ``body``.

    After a switch, that is under ``if (1)``. Otherwise Yosys 0.69 lets an assignment in the switch,
    to a part of the same word, win.
    """
    if not (body and isinstance(body[-1], Switch)):
        return body
    last: Body = []
    body.append(Switch((Constant(1, 1),), (("1",),), [last]))
    return last


def _drivers(netlist: Any) -> dict[int, Any]:
    """For each net that is only a copy, the net at the start of its chain of copies."""
    copies = dict(netlist.connections)
    for number, cell in enumerate(netlist.cells):
        # Such as a struct that is filled a field at a time.
        if isinstance(cell, nir.AssignmentList) and all(a.cond == 1 for a in cell.assignments):
            for start, nets in [(0, cell.default), *((a.start, a.value) for a in cell.assignments)]:
                copies.update(enumerate(nets, _first_net(number, 0) + start))

    def origin(net: int) -> Any:
        return origin(copies[net]) if net in copies else net

    return {net: origin(net) for net in copies}


def _sources(node: Node) -> list[Node]:
    """What a node depends on within a cycle."""
    return [run.node for bits in node.reads() for run in runs(bits)]


def _names(node: Node) -> list[str]:
    scope = node.scope
    return [
        f"{scope.name}.{name}" for name, bits in scope.signals.items() if bits == (whole(node),)
    ]
