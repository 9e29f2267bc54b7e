// An instance of veclane, and a wire for each port. Copy this into a module, or include it there.

// Drive these.
wire veclane_clk;
wire veclane_rst;
wire [255:0] veclane_s_axis_cmd_tdata;
wire veclane_s_axis_cmd_tlast;
wire veclane_s_axis_cmd_tvalid;
wire [11:0] veclane_s_axil_awaddr;
wire [2:0] veclane_s_axil_awprot;
wire veclane_s_axil_awvalid;
wire [31:0] veclane_s_axil_wdata;
wire [3:0] veclane_s_axil_wstrb;
wire veclane_s_axil_wvalid;
wire veclane_s_axil_bready;
wire [11:0] veclane_s_axil_araddr;
wire [2:0] veclane_s_axil_arprot;
wire veclane_s_axil_arvalid;
wire veclane_s_axil_rready;
wire veclane_m_axi_awready;
wire veclane_m_axi_wready;
wire veclane_m_axi_bid;
wire [1:0] veclane_m_axi_bresp;
wire veclane_m_axi_bvalid;
wire veclane_m_axi_arready;
wire veclane_m_axi_rid;
wire [255:0] veclane_m_axi_rdata;
wire [1:0] veclane_m_axi_rresp;
wire veclane_m_axi_rlast;
wire veclane_m_axi_rvalid;

// The lane drives these.
wire veclane_irq;
wire veclane_s_axis_cmd_tready;
wire veclane_s_axil_awready;
wire veclane_s_axil_wready;
wire [1:0] veclane_s_axil_bresp;
wire veclane_s_axil_bvalid;
wire veclane_s_axil_arready;
wire [31:0] veclane_s_axil_rdata;
wire [1:0] veclane_s_axil_rresp;
wire veclane_s_axil_rvalid;
wire veclane_m_axi_awid;
wire [39:0] veclane_m_axi_awaddr;
wire [7:0] veclane_m_axi_awlen;
wire [2:0] veclane_m_axi_awsize;
wire [1:0] veclane_m_axi_awburst;
wire veclane_m_axi_awlock;
wire [3:0] veclane_m_axi_awcache;
wire [2:0] veclane_m_axi_awprot;
wire veclane_m_axi_awvalid;
wire [255:0] veclane_m_axi_wdata;
wire [31:0] veclane_m_axi_wstrb;
wire veclane_m_axi_wlast;
wire veclane_m_axi_wvalid;
wire veclane_m_axi_bready;
wire veclane_m_axi_arid;
wire [39:0] veclane_m_axi_araddr;
wire [7:0] veclane_m_axi_arlen;
wire [2:0] veclane_m_axi_arsize;
wire [1:0] veclane_m_axi_arburst;
wire veclane_m_axi_arlock;
wire [3:0] veclane_m_axi_arcache;
wire [2:0] veclane_m_axi_arprot;
wire veclane_m_axi_arvalid;
wire veclane_m_axi_rready;

veclane u_veclane (
    .clk(veclane_clk),
    .rst(veclane_rst),
    .irq(veclane_irq),
    .s_axis_cmd_tdata(veclane_s_axis_cmd_tdata),
    .s_axis_cmd_tlast(veclane_s_axis_cmd_tlast),
    .s_axis_cmd_tvalid(veclane_s_axis_cmd_tvalid),
    .s_axis_cmd_tready(veclane_s_axis_cmd_tready),
    .s_axil_awaddr(veclane_s_axil_awaddr),
    .s_axil_awprot(veclane_s_axil_awprot),
    .s_axil_awvalid(veclane_s_axil_awvalid),
    .s_axil_awready(veclane_s_axil_awready),
    .s_axil_wdata(veclane_s_axil_wdata),
    .s_axil_wstrb(veclane_s_axil_wstrb),
    .s_axil_wvalid(veclane_s_axil_wvalid),
    .s_axil_wready(veclane_s_axil_wready),
    .s_axil_bresp(veclane_s_axil_bresp),
    .s_axil_bvalid(veclane_s_axil_bvalid),
    .s_axil_bready(veclane_s_axil_bready),
    .s_axil_araddr(veclane_s_axil_araddr),
    .s_axil_arprot(veclane_s_axil_arprot),
    .s_axil_arvalid(veclane_s_axil_arvalid),
    .s_axil_arready(veclane_s_axil_arready),
    .s_axil_rdata(veclane_s_axil_rdata),
    .s_axil_rresp(veclane_s_axil_rresp),
    .s_axil_rvalid(veclane_s_axil_rvalid),
    .s_axil_rready(veclane_s_axil_rready),
    .m_axi_awid(veclane_m_axi_awid),
    .m_axi_awaddr(veclane_m_axi_awaddr),
    .m_axi_awlen(veclane_m_axi_awlen),
    .m_axi_awsize(veclane_m_axi_awsize),
    .m_axi_awburst(veclane_m_axi_awburst),
    .m_axi_awlock(veclane_m_axi_awlock),
    .m_axi_awcache(veclane_m_axi_awcache),
    .m_axi_awprot(veclane_m_axi_awprot),
    .m_axi_awvalid(veclane_m_axi_awvalid),
    .m_axi_awready(veclane_m_axi_awready),
    .m_axi_wdata(veclane_m_axi_wdata),
    .m_axi_wstrb(veclane_m_axi_wstrb),
    .m_axi_wlast(veclane_m_axi_wlast),
    .m_axi_wvalid(veclane_m_axi_wvalid),
    .m_axi_wready(veclane_m_axi_wready),
    .m_axi_bid(veclane_m_axi_bid),
    .m_axi_bresp(veclane_m_axi_bresp),
    .m_axi_bvalid(veclane_m_axi_bvalid),
    .m_axi_bready(veclane_m_axi_bready),
    .m_axi_arid(veclane_m_axi_arid),
    .m_axi_araddr(veclane_m_axi_araddr),
    .m_axi_arlen(veclane_m_axi_arlen),
    .m_axi_arsize(veclane_m_axi_arsize),
    .m_axi_arburst(veclane_m_axi_arburst),
    .m_axi_arlock(veclane_m_axi_arlock),
    .m_axi_arcache(veclane_m_axi_arcache),
    .m_axi_arprot(veclane_m_axi_arprot),
    .m_axi_arvalid(veclane_m_axi_arvalid),
    .m_axi_arready(veclane_m_axi_arready),
    .m_axi_rid(veclane_m_axi_rid),
    .m_axi_rdata(veclane_m_axi_rdata),
    .m_axi_rresp(veclane_m_axi_rresp),
    .m_axi_rlast(veclane_m_axi_rlast),
    .m_axi_rvalid(veclane_m_axi_rvalid),
    .m_axi_rready(veclane_m_axi_rready)
);
