"""How reading a dump can fail."""


class UnreadableDump(ValueError):
    """A file holds no waveform, or none of a lane."""


class NoLane(UnreadableDump):
    """The waveform is sound, but shows no lane at work, or several."""
