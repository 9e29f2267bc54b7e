"""Every proof, by name."""

from . import comparator, equivalence, memory, queues
from .proof import Proof

PROOFS: dict[str, Proof] = {
    proof.name: proof for kind in (comparator, queues, memory, equivalence) for proof in kind.PROOFS
}
