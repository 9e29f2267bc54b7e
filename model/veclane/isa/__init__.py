"""The contract between software and hardware: each fact about the lane is defined here once."""
