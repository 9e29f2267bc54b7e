// Somebody else's bench: another timescale and clock, lanes two levels down, and two resets.
// It prints the cycle of each read's address.
`timescale 1ns / 1ps

module tile (input clk, rst, input [31:0] beats);
  reg [64:0] stream[0:`BEATS-1];  // {tlast, tdata}
  reg [31:0] sent, cycle, due[0:255];
  reg [7:0] asked, answered, length[0:255], beat;
  initial $readmemh("commands.hex", stream);

  // A run that has an end ends with a packet of one beat, which is malformed.
  wire [64:0] offered = sent == beats - 1 ? {1'b1, 64'd0} : stream[sent%`BEATS];
  wire tvalid = !rst && sent < beats;
  wire tready, arvalid, rready;
  wire rvalid = !rst && asked != answered && cycle >= due[answered];
  wire rlast = beat == length[answered];
  wire [7:0] arlen;

  always @(posedge clk) begin
    cycle <= cycle + 1;
    if (tvalid && tready) sent <= sent + 1;
    if (!rst && arvalid) begin
      {due[asked], length[asked], asked} <= {cycle + 32'd30, arlen, asked + 8'd1};
      $display("read %0d", cycle);
      $fflush;
    end
    if (rvalid && rready) {answered, beat} <= rlast ? {answered + 8'd1, 8'd0} : {answered, beat + 8'd1};
    if (rst) {cycle, sent, asked, answered, beat} <= {32'd1, 56'd0};
  end

  veclane lane (
      .clk(clk), .rst(rst),
      .s_axis_cmd_tvalid(tvalid), .s_axis_cmd_tready(tready),
      .s_axis_cmd_tdata(offered[63:0]), .s_axis_cmd_tlast(offered[64]),
      .m_axi_arvalid(arvalid), .m_axi_arready(1'b1), .m_axi_arlen(arlen),
      .m_axi_rvalid(rvalid), .m_axi_rready(rready), .m_axi_rlast(rlast),
      .m_axi_rdata(64'd7), .m_axi_rresp(2'd0),
      .m_axi_awready(1'b0), .m_axi_wready(1'b0), .m_axi_bvalid(1'b0),
      .s_axil_awvalid(1'b0), .s_axil_wvalid(1'b0), .s_axil_bready(1'b0),
      .s_axil_arvalid(1'b0), .s_axil_rready(1'b0)
  );
endmodule

module soc;
  reg clk = 1, rst = 1;
  reg [8*32-1:0] file;
  always #1.25 clk = !clk;
  tile first (clk, rst, $test$plusargs("endless") ? -32'd1 : `BEATS + 1);
  tile second (clk, rst, 32'd0);

  initial begin
    if ($test$plusargs("late")) repeat (85) @(negedge clk);
    if ($value$plusargs("dump=%s", file)) $dumpfile(file);
    if ($test$plusargs("outside")) $dumpvars(1, soc, first);
    else $dumpvars(1, soc, first, first.lane);
    if ($test$plusargs("both")) $dumpvars(1, second.lane);
    forever begin
      repeat (100) @(negedge clk);
      $dumpflush;
    end
  end

  initial begin
    repeat (2) begin
      repeat (7) @(posedge clk);
      rst <= 0;
      repeat (300) @(posedge clk);
      while ($test$plusargs("endless")) @(posedge clk);
      rst <= 1;
    end
    $finish;
  end
endmodule
