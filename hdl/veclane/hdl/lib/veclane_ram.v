// Every RAM of the lane is an instance of this module: replace it to use SRAM macros.
//
// One write port with an enable for each GRAIN bits, and one read port whose data arrives a cycle
// after rd_en and holds until the next read. The lane relies neither on the initial contents nor
// on what is read from a row while it is written.
module veclane_ram #(
    parameter WIDTH = 8,
    parameter GRAIN = 8,
    parameter ADDR_BITS = 1
) (
    input wire clk,
    input wire [WIDTH/GRAIN-1:0] wr_en,
    input wire [ADDR_BITS-1:0] wr_addr,
    input wire [WIDTH-1:0] wr_data,
    input wire rd_en,
    input wire [ADDR_BITS-1:0] rd_addr,
    output reg [WIDTH-1:0] rd_data
);
  (* no_rw_check *) reg [WIDTH-1:0] mem[0:(1<<ADDR_BITS)-1];
  integer n;

  always @(posedge clk) begin
    if (|wr_en)
      for (n = 0; n < WIDTH / GRAIN; n = n + 1)
        if (wr_en[n]) mem[wr_addr][n*GRAIN+:GRAIN] <= wr_data[n*GRAIN+:GRAIN];
    if (rd_en) begin
      rd_data <= mem[rd_addr];
`ifdef VECLANE_RAM_CHECKS
      // Spoil a read that collides with a write, so that a bench notices any use of it.
      if (|wr_en && wr_addr == rd_addr) rd_data <= ~mem[rd_addr];
`endif
    end
  end
endmodule
