"""Invariants that carry a rule about a stream through the registers that it crosses."""


class Chain:
    """The state of a monitor, such as a count of commands, at each place along a stream.

    Places are linked from the output back to the input, which is from the oldest transfer to the
    newest. Place ``p`` gets a wire ``p_STATE``: what the monitor will hold when that place's
    transfer reaches it. The template assigns ``p_STATE_next``, and asserts that the transfer is
    one that the monitor will accept. That is inductive, however the stream stalls.

    A place that says when its transfer ``leaves`` has a real monitor, which must agree with the
    places before it. The first place needs one. More of them keep the solver's steps short.
    """

    def __init__(self, state: str, width: int, initial: str = "0") -> None:
        self._state, self._width, self._initial = state, width, initial
        self.last: str | None = None
        """The state after every place so far."""

    def link(self, place: str, leaves: str | None = None) -> str:
        """The declarations for the next place."""
        here, earlier = f"{place}_{self._state}", self.last
        self.last = f"{here}_next"
        bits = f"[{self._width - 1}:0]"
        lines = [f"wire {bits} {self.last};"]
        if leaves:
            lines += [
                f"reg {bits} {here};",
                f"always @(posedge clk) if (rst) {here} <= {self._initial};",
                f"  else if ({leaves}) {here} <= {self.last};",
                f"`LEMMA({here} == {earlier})" if earlier else "",
            ]
        elif earlier:
            lines.append(f"wire {bits} {here} = {earlier};")
        else:
            raise ValueError(f"{place} is the first place of {self._state}, so it needs `leaves`")
        return "\n".join(lines)

    def restart(self, state: str | None = None) -> str:
        """Go on from another state, or start afresh."""
        self.last = state
        return ""
