"""A model of the unified buffer, for the units that are its clients."""

import numpy as np
from numpy.typing import NDArray

from veclane.hdl.buffer import MOST_READS, READ_LATENCY, alignment

from .bench import Bench
from .layouts import Fields
from .streams import Sink, Source

_UNKNOWN = 256
_BYTE_TEXT = np.array([f"{n:08b}" for n in range(_UNKNOWN)] + ["X" * 8], "S8")


class Buffer:
    """Serves the unit's read ports, and its write ports, from ``contents``.

    A port that has an entry in ``owned`` reads X from the bytes that are false in it, and must not
    write them. While ``discarding``, writes have no effect, and their data may be X.
    """

    def __init__(self, bench: Bench, *, reads: list[str], writes: list[str]) -> None:
        self.contents = np.zeros(bench.config.ub_bytes, np.uint8)
        self.owned: dict[str, NDArray[np.bool_]] = {}
        self.discarding = False
        self.last_write = -1
        """The cycle of the latest write."""
        self._bench = bench
        self._read_ports = [_ReadPort(bench, self, name) for name in reads]
        for name in writes:
            Sink(bench, name, lambda write, name=name: self._write(name, write))

    def is_idle(self) -> bool:
        """Whether the unit has taken every word that it asked for."""
        return not any(port.pending for port in self._read_ports)

    def read(self, port: str, address: int, size: int) -> str:
        places = self._places(port, address, size)[::-1]
        codes = self.contents[places].astype(int)
        if port in self.owned:
            codes[~self.owned[port][places]] = _UNKNOWN
        return _BYTE_TEXT[codes].tobytes().decode()

    def _write(self, port: str, write: Fields) -> None:
        self.last_write = self._bench.cycle
        data, strobe = write.text("data"), write.strobe
        for n, place in enumerate(self._places(port, write.address, len(data) // 8).tolist()):
            if strobe >> n & 1:
                assert port not in self.owned or self.owned[port][place], f"stray write to {place}"
                if not self.discarding:
                    byte = data[len(data) - 8 * n - 8 :][:8]
                    assert "X" not in byte, f"X written to {place}"
                    self.contents[place] = int(byte, 2)

    def _places(self, port: str, address: int, size: int) -> NDArray[np.int64]:
        assert address % alignment(size) == 0, f"{port} has address {address}"
        return (address + np.arange(size)) % self.contents.size


class _ReadPort:
    """At its fastest, it has the timing of the real one."""

    def __init__(self, bench: Bench, buffer: Buffer, name: str) -> None:
        self.pending = 0
        self._buffer, self._name = buffer, name
        self._size = bench.ports[f"{name}.word.payload"].codec.width // 8
        self._words = Source(bench, f"{name}.word", lambda _: self._count_pending(-1))
        self._addresses = Sink(bench, f"{name}.address", self._answer)

    def _answer(self, address: int) -> None:
        self._words.send(self._buffer.read(self._name, address, self._size), delay=READ_LATENCY - 1)
        self._count_pending(1)

    def _count_pending(self, words: int) -> None:
        self.pending += words
        self._addresses.stopped = self.pending == MOST_READS
