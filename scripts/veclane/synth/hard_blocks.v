// Yosys has no behaviour for the ECP5's block RAM and multiplier. These are the modes that it
// maps veclane to, with each numbered pin gathered into a bus.

// Port A writes and port B reads, with no output register. At 36 bits, each borrows the other's
// data pins. From 18 bits on, the low address pins of port A enable nine bits each.
module veclane_dp16kd #(
    parameter DATA_WIDTH_A = 18,
    parameter DATA_WIDTH_B = 18
) (
    input wire CLKA, CEA, WEA, CLKB, CEB,
    input wire [13:0] ADA, ADB,
    input wire [17:0] DIA, DIB,
    output wire [17:0] DOA, DOB
);
  localparam WIDTH = DATA_WIDTH_A;
  localparam LOW = WIDTH < 9 ? $clog2(WIDTH) : $clog2(WIDTH / 9) + 3;

  reg [35:0] rows[0:(1<<14-LOW)-1];
  reg [35:0] read;
  wire [35:0] written = {DIB, DIA};
  wire [3:0] enables = CEA && WEA ? (WIDTH < 18 ? 4'd1 : ADA[3:0]) : 4'd0;
  assign {DOB, DOA} = WIDTH == 36 ? read : {read[17:0], 18'bx};

  integer n;
  always @(posedge CLKA)
    for (n = 0; n < 4; n = n + 1) if (enables[n]) rows[ADA[13:LOW]][9*n+:9] <= written[9*n+:9];
  always @(posedge CLKB)
    // What a row gives while it is written is not defined, so it is spoiled.
    if (CEB) read <= rows[ADB[13:LOW]] ^ {36{|enables && ADA[13:LOW] == ADB[13:LOW]}};
  initial if (DATA_WIDTH_A != DATA_WIDTH_B) $fatal(1, "ports of two widths are not modelled");
endmodule

module veclane_mult18x18d (
    input wire [17:0] A, B,
    input wire SIGNEDA, SIGNEDB,
    output wire [35:0] P
);
  assign P = {{18{SIGNEDA & A[17]}}, A} * {{18{SIGNEDB & B[17]}}, B};
endmodule
