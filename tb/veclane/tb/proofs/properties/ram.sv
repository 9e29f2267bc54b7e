// The shipped RAM, with arbitrary first contents. A read of a row that is being written gets
// arbitrary data.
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
    output wire [WIDTH-1:0] rd_data
);
  wire [WIDTH-1:0] stored;
  shipped_ram #(.WIDTH(WIDTH), .GRAIN(GRAIN), .ADDR_BITS(ADDR_BITS)) rows (.rd_data(stored), .*);

  (* anyseq *) wire [WIDTH-1:0] anything;
  reg [WIDTH-1:0] garbage;
  reg collided;
  always @(posedge clk)
    if (rd_en) begin
      collided <= |wr_en && wr_addr == rd_addr;
      garbage  <= anything;
    end
  assign rd_data = collided ? garbage : stored;
endmodule
