"""The mutants that no bench can kill, because the lane behaves the same at its ports."""

#: The reason for each, by its block and its change.
EQUIVALENT: dict[tuple[str, str], str] = {}
