"""What the tests of `Kernel` share."""

from contextlib import contextmanager

import numpy as np
import pytest

from veclane.kernel.kernel import recording_of
from veclane.kernel.lowering import lower
from veclane.sim import run


def ub(k, shape, dtype="f4"):
    return k.ub(np.zeros(shape, dtype))


def gm(k, shape, dtype="f4"):
    return k.gm(np.broadcast_to(np.zeros((), dtype), shape))


def final(k, tensor):
    return run(k, backend="model")[tensor]


def state(k):
    program, recording = lower(k), recording_of(k)
    tensors = [(type(t), t.address, t.shape, t.dtype) for t in k.tensors]
    memories = program.image.ub, program.image.gm.pages
    progress = dict(vars(recording.progress))
    return program.commands, program.origins, memories, tensors, progress, recording.rules


@contextmanager
def refused(k, message):
    """The block raises an error that matches ``message``, and leaves ``k`` as it was."""
    before = state(k)
    with pytest.raises((ValueError, TypeError), match=message):
        yield
    assert state(k) == before


class Call:
    """A call of a `Kernel` method, whose tensors are made first."""

    def __init__(self, method, *args, **kwargs):
        self.method, self.args, self.kwargs = method, args, kwargs

    def __call__(self, k):
        return getattr(k, self.method)(*self.args, **self.kwargs)
