// Store a cache line by bit planes: bit 0 of every byte, then bit 1, and so on. What picks an
// element from a line then lies beside one block RAM, and only the bits picked travel further.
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
  localparam HOLDS_LINES = GRAIN == WIDTH && WIDTH >= 128 && !(WIDTH & WIDTH - 1) && ADDR_BITS > 5;
  wire _TECHMAP_FAIL_ = !HOLDS_LINES;

  wire [WIDTH-1:0] written, read;
  genvar n;
  for (n = 0; n < WIDTH; n = n + 1) begin
    localparam PLACE = (n % 8 * 4 + n / 8 % 4) * (WIDTH / 32) + n / 32;
    assign written[PLACE] = wr_data[n];
    assign rd_data[n] = read[PLACE];
  end

  veclane_ram #(.WIDTH(WIDTH), .GRAIN(GRAIN), .ADDR_BITS(ADDR_BITS)) _TECHMAP_REPLACE_ (
      .clk(clk), .wr_en(wr_en), .wr_addr(wr_addr), .wr_data(written),
      .rd_en(rd_en), .rd_addr(rd_addr), .rd_data(read));
endmodule
