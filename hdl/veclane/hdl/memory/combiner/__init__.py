"""The write combiner, which collects scattered elements in lines and accumulates into them.

::

    access -> flusher -> directory -> (unpacker) -> router -> bank 0, 1, ... -> collector -> beat

The `flusher` and the `directory` work on line numbers, ahead of the data. The `router` gives each
element to the `bank` that holds its bytes, and the banks work through their queues at their own
pace. The `collector` puts an evicted line together again. `banked` joins these last three.
"""
