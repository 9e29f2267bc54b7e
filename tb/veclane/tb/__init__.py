"""Verification of the lane: stimulus and benches."""
