// A second top module for Icarus, which dumps the design when run with
// +waves=FILE +waves_from=NS +waves_to=NS.
`timescale 1ns / 1ns
module veclane_waves;
  reg [8*64-1:0] file;
  time from, to;
  reg dumping = 0;  // Tells dump_counters.sv to add itself.
  initial
    if ($value$plusargs("waves=%s", file) && $value$plusargs("waves_from=%d", from)
        && $value$plusargs("waves_to=%d", to)) begin
      if (from != 0) #(from);
      $dumpfile(file);
      $dumpvars(0, veclane);
      dumping = 1;
      #(to - from) $dumpoff;
    end
endmodule
