  // The flags of a UpDownCounter follow its count, if it is used as its documentation asks.

  reg [$clog2({{ limit }} + 1)-1:0] count;
  always @(posedge clk) count <= rst ? 0 : count + up - down;
  `ASSUME(!(up && full) && !(down && zero))
  `GOAL(knows_when_zero, zero == (count == 0))
  `GOAL(knows_when_full, full == (count == {{ limit }}))

  reg was_full;
  always @(posedge clk) was_full <= !rst && (was_full || full);
  `COVER(fills_and_drains, was_full && zero)
