"""Changes to a netlist that leave its behaviour alone and a simulator with less to do."""

from collections import defaultdict
from collections.abc import Iterable

from .netlist import (
    Assign,
    Bits,
    Body,
    Netlist,
    Node,
    Operator,
    Process,
    Register,
    Run,
    Scope,
    Switch,
    cut,
    runs,
    whole,
)

#: For an operator whose low bits depend only on the low bits of some operands: which ones.
_NARROWED_OPERANDS = {
    **dict.fromkeys(["+", "-", "*", "&", "|", "^", "~"], (0, 1)),
    "m": (1, 2),
    "<<": (0,),
    "u>>": (),
    "s>>": (),
}


def simplify(netlist: Netlist) -> Netlist:
    top, nodes = netlist
    for node in reversed(nodes):
        if isinstance(node, Register) and node.width:
            _merge(node.scope.clocked.setdefault(node.clock, []), _updates(node))
    nodes = _trim(netlist)
    _drop_wiring(top, {node.scope for node in nodes})
    return Netlist(top, nodes)


def _updates(register: Register) -> Body:
    """Statements that assign to a register only in the cycles in which the design does."""
    match register.next:
        case [Run(Process() as process) as run] if run == whole(process):
            body = _retarget(process.body, register)
            return body[1:] if body[0] == Assign(whole(register), (whole(register),)) else body
    return [Assign(whole(register), register.next)]


def _retarget(body: Body, node: Node) -> Body:
    return [
        statement._replace(target=statement.target._replace(node=node))
        if isinstance(statement, Assign)
        else statement._replace(bodies=[_retarget(inner, node) for inner in statement.bodies])
        for statement in body
    ]


def _merge(shared: Body, own: Body) -> None:
    """Add one register's statements, in their order, under the conditions that are there."""
    place = 0
    for statement in own:
        if isinstance(statement, Switch) and (twin := _twin(statement, shared, place)):
            place, switch = twin
            for shared_case, own_case in zip(switch.bodies, statement.bodies, strict=True):
                _merge(shared_case, own_case)
        else:
            shared.insert(place, statement)
        place += 1


def _twin(switch: Switch, body: Body, start: int) -> tuple[int, Switch] | None:
    """The first switch with the same cases from ``start`` on, and its place."""
    for place, other in enumerate(body[start:], start):
        if isinstance(other, Switch) and other[:2] == switch[:2]:
            return place, other
    return None


def _trim(netlist: Netlist) -> list[Node]:
    """Leave out the logic that nothing reads, and the high bits that nothing reads."""
    needed: dict[Node, int] = defaultdict(int)

    def need(values: Iterable[Bits]) -> None:
        for bits in values:
            for node, start, width in runs(bits):
                needed[node] = max(needed[node], start + width)

    for scope in netlist.top.walk():
        need(scope.reads())
    kept = []
    for node in reversed(netlist.nodes):
        if not node.width or (isinstance(node, Operator | Process) and not needed[node]):
            continue
        if isinstance(node, Operator) and node.symbol in _NARROWED_OPERANDS:
            node.width = needed[node]
            node.operands = tuple(
                cut(bits, 0, node.width) if n in _NARROWED_OPERANDS[node.symbol] else bits
                for n, bits in enumerate(node.operands)
            )
        need(node.reads())
        kept.append(node)
    return kept[::-1]


def _drop_wiring(scope: Scope, with_logic: set[Scope]) -> bool:
    """Leave out modules of wires alone, which tools take for black boxes. Is this one of them?"""
    scope.children = [child for child in scope.children if not _drop_wiring(child, with_logic)]
    return not (scope.children or scope.instances or scope in with_logic)
