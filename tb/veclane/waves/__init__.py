"""Decoding a waveform of the lane, and writing the files that set a viewer up for it.

`dump` reads the file and `lane` samples the lane's signals in it. `decode` makes events of the
ports, and `report` prints them. `layout` lists the signals that `views` gives the viewers.
"""
