{% import "handshake.sv" as handshake %}
{% import "order.sv" as order %}
  // The handshakes on the lane's own ports. Nothing is assumed of the other side.

{% for channel, payload in channels.items() %}
  {{ handshake.sender(channel, channel ~ "valid", channel ~ "ready", "{" ~ payload | join(", ") ~ "}") }}
{% endfor %}

  wire [$bits({ {{ attributes | join(", ") }} })-1:0] attributes = { {{ attributes | join(", ") }} };
  reg [$bits(attributes)-1:0] last_attributes;
  reg [1:0] was_idle;
  reg was_reset;
  always @(posedge clk) begin
    last_attributes <= attributes;
    was_idle <= {was_idle[0], !dut.registers.status.busy};
    was_reset <= rst;
  end
  `GOAL(attributes_change_when_idle, attributes == last_attributes || was_idle[1] || was_reset)
  `COVER(attributes_change, attributes != last_attributes && !was_reset)

  {{ fields("fetch", "dut.ring.reads__ar__payload", layouts.axi_address) }}
  `GOAL(ring_reads_single_words, fetch_len == 0 && fetch_address % {{ config.bus_bytes }} == 0)

  // Each response that the lane accepts is offered to its unit from the next cycle on, in order.
{% for channel, path, given in [
    ("m_axi_b", "dut.writer.master.responses", "m_axi_bresp[1]"),
    ("m_axi_r", "dut.reader.master.beats", "{m_axi_rlast, m_axi_rresp[1], m_axi_rdata}"),
] %}
  {{ order.keeps(channel, "%svalid && %sready" % (channel, channel), given, path ~ ".o__valid", path ~ ".o__ready", path ~ ".held", 2) }}
  `GOAL({{ channel }}_loses_nothing, {{ path }}.o__valid == ({{ channel }}_held != 0))
{% endfor %}

  // Every burst is INCR and as wide as the bus, with ID 0. The other proofs rely on it.
{% for channel in ("m_axi_aw", "m_axi_ar") %}
  `GOAL({{ channel }}_is_plain, {{ channel }}burst == 2'b01
      && 1 << {{ channel }}size == $bits(m_axi_wstrb)
      && {{ channel }}id == 0 && !{{ channel }}lock)
{% endfor %}

  // The ports are the channels of the reader and the writer.
  `GOAL(ports_are_the_units, {m_axi_arvalid, m_axi_arlen, m_axi_araddr}
      == {dut.axi__ar__valid, dut.axi__ar__payload}
      && {m_axi_awvalid, m_axi_awlen, m_axi_awaddr} == {dut.axi__aw__valid, dut.axi__aw__payload}
      && {m_axi_wvalid, m_axi_wlast, m_axi_wstrb, m_axi_wdata}
      == {dut.axi__w__valid, dut.axi__w__payload})

  // An AXI4-Lite response comes after the whole of its request, and once.
{% for request, response in [("aw", "b"), ("w", "b"), ("ar", "r")] %}
{% set asks, answers = "s_axil_" ~ request, "s_axil_" ~ response %}
  reg [1:0] {{ request }}_unanswered;
  always @(posedge clk) {{ request }}_unanswered <= rst ? 0
      : {{ request }}_unanswered + ({{ asks }}valid && {{ asks }}ready) - ({{ answers }}valid
      && {{ answers }}ready);
  `GOAL({{ answers }}_follows_{{ request }}, !{{ answers }}valid || {{ request }}_unanswered == 1)
  `GOAL({{ asks }}_waits_its_turn, {{ asks }}ready == ({{ request }}_unanswered == 0)
      && {{ request }}_unanswered < 2)
{% endfor %}
  `GOAL(s_axil_is_never_exclusive, s_axil_bresp != 2'b01 && s_axil_rresp != 2'b01)
