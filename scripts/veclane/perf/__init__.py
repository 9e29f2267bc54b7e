"""Measuring cycles on the simulated lane, beside the fewest that the work could take."""

#: The indices that the largest buffer holds.
LONGEST_STREAM = 1 << 21
