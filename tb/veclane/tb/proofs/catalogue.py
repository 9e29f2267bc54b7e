"""Every proof, by name."""

from . import comparator, memory, queues
from .proof import Proof

PROOFS: dict[str, Proof] = {
    proof.name: proof for proof in (*comparator.PROOFS, *queues.PROOFS, *memory.PROOFS)
}
