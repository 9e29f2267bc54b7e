"""The cocotb tests of the whole lane. Each module of this package is searched for them.

Their short forms, and in brackets what ``--full`` takes instead:

- SLVERR, then DECERR, on each read beat of a load and a gather, and on each response of a store
  and a scatter (longer bursts, and ``index_select`` and ``index_put`` too).
- 10 packets of noise (60), 5 wrong lengths, and 30 commands with a flipped bit or a random axis
  (150).
- A reset early, midway and late in read and write bursts (in every cycle of a kernel), and in a
  stall, a push and a fault, and after each setting has been changed.
- Stalls of 306 cycles on each channel (1,306), of 500 on all (20,000), and until every queue is
  full.
- A gather that keeps lines, after the lane's own write, a fault and a reset.
- An error on some fetches of three commands (on each), and an abort at two moments (at 57).

After a fault or a reset, the lane must run a kernel correctly.
"""

import cocotb

#: A scenario is a cocotb test. It usually begins with `Scoreboard.start`, which ends it in a hang.
scenario = cocotb.test
