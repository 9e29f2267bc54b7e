// For the equivalence check, in place of a RAM: what it is told becomes an output of the lane, and
// each word that it reads an input. So a proof holds for any contents.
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
  (* keep, to_ram *) wire [WIDTH/GRAIN:0] enables = {rd_en, wr_en};
  (* keep, to_ram *) wire [ADDR_BITS-1:0] written_row = |wr_en ? wr_addr : 0;
  (* keep, to_ram *) wire [ADDR_BITS-1:0] read_row = rd_en ? rd_addr : 0;
  (* keep, to_ram *) wire [WIDTH-1:0] written;
  (* keep, from_ram *) wire [WIDTH-1:0] word;

  genvar n;
  for (n = 0; n < WIDTH; n = n + 1) assign written[n] = wr_en[n/GRAIN] & wr_data[n];
  always @(posedge clk) if (rd_en) rd_data <= word;
endmodule
