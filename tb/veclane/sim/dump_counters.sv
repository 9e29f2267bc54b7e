// Counters that go into a dump beside the lane, so that a window of it can be decoded by itself.
// Stored dumps are read by the names of this module and of its registers.

// verilator coverage_off
module veclane_tally;
  reg [63:0] cycle = 0;  // The number of the next rising edge.
  reg [31:0] commands = 0;  // Received, since the reset or the latest fault.
  reg streaming = 0, pushing = 0;  // Part of a command has been received.
  reg [31:0] open_reads = 0, open_writes = 0;  // From the address to the last response.
  reg [31:0] open_write_data = 0;  // From the last beat to the response.

  wire streamed = veclane.s_axis_cmd_tvalid && veclane.s_axis_cmd_tready;
  wire written = veclane.s_axil_awvalid && veclane.s_axil_awready;
  wire pushed_last = written && veclane.s_axil_awaddr >> 2 == `COMMAND_LAST >> 2;
  wire pushed = pushed_last || written && veclane.s_axil_awaddr >> 2 == `COMMAND_DATA >> 2;
  wire answered = veclane.m_axi_bvalid && veclane.m_axi_bready;

  always @(posedge veclane.clk) begin
    cycle <= cycle + 1;
    commands <= commands + (streamed && veclane.s_axis_cmd_tlast) + pushed_last;
    if (streamed) streaming <= !veclane.s_axis_cmd_tlast;
    if (pushed) pushing <= !pushed_last;
    open_reads <= open_reads + (veclane.m_axi_arvalid && veclane.m_axi_arready)
        - (veclane.m_axi_rvalid && veclane.m_axi_rready && veclane.m_axi_rlast);
    open_writes <= open_writes + (veclane.m_axi_awvalid && veclane.m_axi_awready) - answered;
    open_write_data <= open_write_data
        + (veclane.m_axi_wvalid && veclane.m_axi_wready && veclane.m_axi_wlast) - answered;
    if (veclane.irq) {commands, pushing} <= 0;
    if (veclane.rst) begin
      cycle <= 1;
      {commands, streaming, pushing, open_reads, open_writes, open_write_data} <= 0;
    end
  end

`ifndef VERILATOR
  initial wait (veclane_waves.dumping) $dumpvars(0, veclane_tally);
  always @(negedge veclane.clk) if (cycle % `FLUSH_CYCLES == 0) $dumpflush;
`endif
endmodule
// verilator coverage_on
