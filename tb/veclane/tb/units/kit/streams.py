"""Both ends of a stream, with random pauses, and a check of the handshake."""

from collections import deque
from collections.abc import Callable
from typing import Any

from .bench import Bench


class Source:
    """Drives the stream ``name``. The payload is X while it is not valid.

    ``on_transfer`` is called with each payload as it is taken. While ``stopped``, no new one is
    offered.
    """

    def __init__(
        self, bench: Bench, name: str, on_transfer: Callable[[Any], object] | None = None
    ) -> None:
        self.stopped = False
        self.transfers = 0
        self._bench, self._pauses, self._on_transfer = bench, bench.pauses(), on_transfer
        self._valid, self._ready, self._payload = (
            bench.ports[f"{name}.{signal}"] for signal in ("valid", "ready", "payload")
        )
        self._waiting: deque[tuple[int, Any]] = deque()
        self._offering = False
        self._unknown = self._payload.value = "X" * self._payload.codec.width
        bench.each_cycle(self._tick)

    def send(self, *payloads: Any, delay: int = 0) -> None:
        """Queue payloads. The first can be offered after the next tick, or after ``delay``."""
        self._waiting.extend((self._bench.cycle + delay, payload) for payload in payloads)

    def is_idle(self) -> bool:
        return not self._waiting

    def _tick(self) -> None:
        if self._offering:
            if not self._ready.value:
                return
            _, payload = self._waiting.popleft()
            self.transfers += 1
            if self._on_transfer:
                self._on_transfer(payload)
        is_due = bool(self._waiting) and self._waiting[0][0] <= self._bench.cycle
        offering = is_due and not self.stopped and not next(self._pauses)
        if offering or self._offering:
            self._valid.value = self._offering = offering
            self._payload.value = self._waiting[0][1] if offering else self._unknown


class Monitor:
    """Counts the ``transfers`` on a stream, and asserts that an offer stands until it is taken.

    Its ports are ``prefix`` followed by ``valid``, ``ready``, and anything else for the payload.
    Set ``may_withdraw`` while the unit is allowed to drop an offer.
    """

    def __init__(self, bench: Bench, prefix: str) -> None:
        self.transfers = 0
        self.may_withdraw = False
        ports = {name: port for name, port in bench.ports.items() if name.startswith(prefix)}
        self._valid, self._ready = ports.pop(f"{prefix}valid"), ports.pop(f"{prefix}ready")
        self._prefix, self._payload = prefix, list(ports.values())
        self._offer: list[str] | None = None
        bench.each_cycle(self._tick)

    def _tick(self) -> None:
        offer = [port.bits for port in self._payload] if self._valid.value else None
        if self._offer not in (None, offer) and not self.may_withdraw:
            raise AssertionError(f"the offer on {self._prefix}* changed before it was taken")
        self._offer = offer
        if offer is not None and self._ready.value:
            self._offer = None
            self.transfers += 1
            self._took(offer)

    def _took(self, offer: list[str]) -> None:
        pass


class Sink(Monitor):
    """Takes payloads from the stream ``name``, unless ``stopped``.

    Each goes to ``on_transfer`` if there is one, and otherwise to the end of ``received``.
    """

    def __init__(
        self, bench: Bench, name: str, on_transfer: Callable[[Any], object] | None = None
    ) -> None:
        super().__init__(bench, f"{name}.")
        self.stopped = False
        self.received: deque[Any] = deque()
        self._bench, self._pauses, self._accepting = bench, bench.pauses(), False
        self._on_transfer = on_transfer or self.received.append

    async def receive(self) -> Any:
        """The oldest payload of ``received``, once there is one."""
        if not self.received:
            await self._bench.until(lambda: self.received)
        return self.received.popleft()

    def _tick(self) -> None:
        super()._tick()
        accepting = not self.stopped and not next(self._pauses)
        if accepting != self._accepting:
            self._ready.value = self._accepting = accepting

    def _took(self, offer: list[str]) -> None:
        self._on_transfer(self._payload[0].codec.unpack(offer[0]))
