"""Reading waveforms of the lane, and setting viewers up for them."""
