  // z3 picks one element with `checked`, and ties `truth` to what IEEE 754 says of its operands.
  (* anyseq *) wire [63:0] truth, checked;

  `GOAL(result_is_right, ((o ^ truth) & checked) == 0)
  `COVER(a_result_is_not_zero, |(o & truth & checked))
