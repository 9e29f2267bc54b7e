"""Cover points."""

from veclane.isa.command import Opcode

POINTS = {
    f"op: {op.name}": f"dispatcher.i__valid && dispatcher.i__ready && decoder.head.opcode == {op:d}"
    for op in Opcode
}
