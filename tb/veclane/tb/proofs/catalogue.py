"""Every proof, by name."""

from . import comparator, equivalence, floats, memory, queues
from .proof import Proof

PROOFS: dict[str, Proof] = {
    proof.name: proof
    for kind in (comparator, floats, queues, memory, equivalence)
    for proof in kind.PROOFS
}
