// A second top module for Icarus, which dumps the design when run with +waves=FILE.
`timescale 1ns / 1ns
module veclane_waves;
  reg [8*64-1:0] file;
  initial
    if ($value$plusargs("waves=%s", file)) begin
      $dumpfile(file);
      $dumpvars(0, veclane);
    end
endmodule
