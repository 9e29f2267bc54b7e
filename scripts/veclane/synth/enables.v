// The ECP5 flip-flop, as ABC should time it. An enable or a reset usually goes to many flip-flops,
// and ABC does not see fan-out, so these inputs are said to be needed early.
(* blackbox *)
module TRELLIS_FF (input CLK, LSR, CE, DI, M, output Q);
  parameter GSR = "", CEMUX = "", CLKMUX = "", LSRMUX = "", SRMODE = "", REGSET = "", LSRMODE = "";
  specify
    $setup(CE, posedge CLK, 3600);
    $setup(LSR, posedge CLK, 2400);
  endspecify
endmodule
