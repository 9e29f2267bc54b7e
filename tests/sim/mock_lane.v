// A mock with the ports of the `tiny` lane, which misuses its buses on request. It tests the
// harness, not the lane. mock_lane.py fills in the register map, and the codes of the actions.
//
// Words 2, 3, 4 and 8 of a command are: actions, the read's delay, a GM address, and beats.
// Beat n of a write holds 0x0101010101010101 * (n + 1). The last beat read goes to UB byte 0.
// TRAFFIC makes word 8 a number of 64-byte bursts each way, and word 3 the most in flight.

module veclane_ram;
  reg [63:0] mem[0:511];
  wire [63:0] used = mem[0];  // Icarus drops an array that nothing reads.
endmodule

module mock_buffer;
  veclane_ram ram_0 ();
  veclane_ram ram_1 ();
  veclane_ram ram_2 ();
  veclane_ram ram_3 ();
endmodule

module veclane (
    input clk, rst,
    output irq,
    output m_axi_awid, m_axi_awlock, m_axi_arid, m_axi_arlock,
    output [39:0] m_axi_awaddr, m_axi_araddr,
    output [7:0] m_axi_awlen, m_axi_arlen, m_axi_wstrb,
    output [2:0] m_axi_awsize, m_axi_arsize, m_axi_awprot, m_axi_arprot,
    output [1:0] m_axi_awburst, m_axi_arburst,
    output [3:0] m_axi_awcache, m_axi_arcache,
    output [63:0] m_axi_wdata,
    output reg m_axi_awvalid, m_axi_wvalid, m_axi_arvalid,
    output m_axi_wlast, m_axi_bready, m_axi_rready,
    input m_axi_awready, m_axi_wready, m_axi_bid, m_axi_bvalid,
    input m_axi_arready, m_axi_rid, m_axi_rlast, m_axi_rvalid,
    input [1:0] m_axi_bresp, m_axi_rresp,
    input [63:0] m_axi_rdata, s_axis_cmd_tdata,
    input s_axis_cmd_tlast, s_axis_cmd_tvalid,
    output s_axis_cmd_tready,
    input [11:0] s_axil_awaddr, s_axil_araddr,
    input [2:0] s_axil_awprot, s_axil_arprot,
    input [31:0] s_axil_wdata,
    input [3:0] s_axil_wstrb,
    input s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
    output s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready,
    output [1:0] s_axil_bresp, s_axil_rresp,
    output reg s_axil_rvalid,
    output reg [31:0] s_axil_rdata
);
  /*ACTIONS*/

  mock_buffer buffer ();

  reg [63:0] words[0:15];
  reg [3:0] word;
  reg [7:0] beat;
  reg [31:0] delay, cycles;
  reg running, reading, writing;

  wire [63:0] actions = running && !rst ? words[2] : 0;
  wire [7:0] len = actions[TRAFFIC] ? 8'd7 : words[8][7:0] - 8'd1;
  wire busy = running || word != 0;

  reg [31:0] reads_sent, reads_done, writes_sent, writes_filled, writes_done;
  wire [31:0] bursts = words[8][31:0], in_flight = words[3][31:0];

  function [39:0] address_of(input [63:0] mode, base, burst);
    reg [63:0] mixed;
    mixed = (burst + 1) * 64'h9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 64'hBF58476D1CE4E5B9;
    address_of = base + (!mode[TRAFFIC] ? 0 : mode[RANDOM] ? mixed >> 32 << 6 : burst << 6);
  endfunction

  wire [39:0] read_address = address_of(actions, words[4], reads_sent);
  wire [39:0] write_address = address_of(actions, words[4], writes_sent + (1 << 24));

  assign {irq, s_axil_awready, s_axil_wready, s_axil_bresp, s_axil_rresp} = 0;
  assign s_axil_bvalid = actions[STRAY_RESPONSE];
  assign {m_axi_awid, m_axi_awlock, m_axi_awprot, m_axi_awcache} = 0;
  assign {m_axi_arid, m_axi_arlock, m_axi_arprot, m_axi_arcache} = 0;
  assign {m_axi_awaddr, m_axi_awlen, m_axi_awsize, m_axi_awburst} = {write_address, len, 5'b011_01};
  assign {m_axi_araddr, m_axi_arlen, m_axi_arsize, m_axi_arburst} = {read_address, len, 5'b011_01};
  assign m_axi_wdata = {actions[X_DATA] ? 8'hxx : beat + 8'd1, {7{beat + 8'd1}}}
      ^ (actions[UNSTABLE_DATA] ? cycles : 0);
  assign m_axi_wstrb = actions[TRAFFIC] ? 0 : actions[LOW_STROBES] ? 8'h0f : 8'hff;
  assign m_axi_wlast = (beat == len) ^ actions[WRONG_LAST];
  assign m_axi_rready = !actions[NEVER_READY];
  assign m_axi_bready = actions[X_READY] ? 1'bx : !actions[NEVER_READY];
  assign s_axis_cmd_tready = !running;
  assign s_axil_arready = !s_axil_rvalid && !actions[IGNORE_REGISTERS];

  always @(posedge clk) begin
    cycles <= cycles + busy;
    if (s_axis_cmd_tvalid && s_axis_cmd_tready) begin
      words[word] <= s_axis_cmd_tdata;
      word <= s_axis_cmd_tlast ? 0 : word + 1;
      if (s_axis_cmd_tlast) begin
        {running, reading, beat, delay} <= {1'b1, words[2][READ], 8'd0, words[3][31:0]};
        {writing, m_axi_awvalid} <= {2{words[2][WRITE]}};
        m_axi_wvalid <= words[2][WRITE] && !words[2][WAIT_FOR_READY];
        m_axi_arvalid <= words[2][READ] && words[3] == 0;
      end
    end

    if (delay != 0) delay <= delay - 1;
    if (m_axi_arvalid && (m_axi_arready || actions[DROP_VALID])) m_axi_arvalid <= 0;
    if (delay == 1) m_axi_arvalid <= reading;
    if (m_axi_rvalid && m_axi_rready) begin
      buffer.ram_0.mem[0] <= m_axi_rdata;
      if (m_axi_rlast) {reading, m_axi_arvalid} <= {2{actions[FOREVER]}};
    end

    if (m_axi_awvalid && m_axi_awready) m_axi_awvalid <= 0;
    if (actions[WAIT_FOR_READY] && m_axi_wready && beat == 0) m_axi_wvalid <= 1;
    if (m_axi_wvalid && m_axi_wready) {beat, m_axi_wvalid} <= {beat + 8'd1, beat != len};
    if (m_axi_bvalid && m_axi_bready) writing <= 0;

    if (!actions[TRAFFIC]) {reads_sent, reads_done, writes_sent, writes_filled, writes_done} <= 0;
    else begin : traffic
      reg [31:0] ar, r, aw, w, b, writes;
      ar = reads_sent + (m_axi_arvalid && m_axi_arready);
      r = reads_done + (m_axi_rvalid && m_axi_rlast);
      aw = writes_sent + (m_axi_awvalid && m_axi_awready);
      w = writes_filled + (m_axi_wvalid && m_axi_wready && m_axi_wlast);
      b = writes_done + m_axi_bvalid;
      {reads_sent, reads_done, writes_sent, writes_filled, writes_done} <= {ar, r, aw, w, b};
      m_axi_arvalid <= actions[READ] && ar < bursts && ar - r < in_flight;
      writes = actions[READ] ? ar : bursts;  // Both ways keep in step.
      m_axi_awvalid <= actions[WRITE] && aw < writes && aw - b < in_flight;
      m_axi_wvalid <= actions[WRITE] && w < writes && w - b < in_flight;
      if (w != writes_filled) beat <= 0;
      {reading, writing} <= {actions[READ] && r < bursts, actions[WRITE] && b < bursts};
    end

    if (actions[X_UB]) buffer.ram_1.mem[2][23:16] <= 8'hxx;
    if (actions[DISPLAY]) $display("hello at 0x%0h", words[4]);
    if (actions[ERROR]) $error("bad word %0d", 7);
    if (actions[FATAL]) $fatal(1, "no way on");
    if (actions[ASSERT]) assert (!running);
    if (actions[FINISH]) $finish;
    if (running && !reading && !writing && !actions[HANG]) running <= 0;

    s_axil_rvalid <= s_axil_arvalid && s_axil_arready;
    case (s_axil_araddr)
      /*REGISTERS*/
      default: s_axil_rdata <= 0;
    endcase

    if (rst) begin
      {word, running, reading, writing, delay, cycles, s_axil_rvalid} <= 0;
      {m_axi_awvalid, m_axi_wvalid, m_axi_arvalid} <= 0;
    end
  end
endmodule
