"""Measuring cycles on the simulated lane, beside the fewest that the work could take."""
