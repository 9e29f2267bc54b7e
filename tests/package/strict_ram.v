// A RAM that keeps only the promises of docs/integration.md.
module veclane_ram #(
    parameter WIDTH = 8,
    parameter GRAIN = 8,
    parameter ADDR_BITS = 1
) (
    input wire clk, rd_en,
    input wire [WIDTH/GRAIN-1:0] wr_en,
    input wire [ADDR_BITS-1:0] wr_addr, rd_addr,
    input wire [WIDTH-1:0] wr_data,
    output reg [WIDTH-1:0] rd_data
);
  reg [WIDTH-1:0] rows[0:2**ADDR_BITS-1];

  for (genvar part = 0; part < WIDTH / GRAIN; part = part + 1)
    always @(posedge clk) if (wr_en[part]) rows[wr_addr][part*GRAIN+:GRAIN] <= wr_data[part*GRAIN+:GRAIN];

  always @(posedge clk) if (rd_en) rd_data <= wr_en != 0 && wr_addr == rd_addr ? 'x : rows[rd_addr];
endmodule
