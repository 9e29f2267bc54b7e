"""The random regression: draw a trial, run it, and shrink it if it fails."""
