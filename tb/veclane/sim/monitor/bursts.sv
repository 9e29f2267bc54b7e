  // The rules of AXI4 bursts: 'shape', 'page', 'last', 'strobes', 'attributes' and 'response'.

  localparam [1:0] INCR = 1;
  localparam [BUS_BYTES-1:0] ALL_LANES = ~0;

  // Addresses and data may each run ahead of the other.
  reg [74:0] write_bursts[$];  // {size, len, address}
  reg [BUS_BYTES:0] early_beats[$];  // {last, strobes}
  reg [7:0] read_lens[$];
  reg [7:0] write_beat = 0, read_beat = 0;
  int unanswered_addresses = 0, unanswered_data = 0;
  reg has_attributes = 0;
  reg [8*REGISTER_BYTES-1:0] attributes;

  task reset_bursts;
    write_bursts.delete();
    early_beats.delete();
    read_lens.delete();
    {write_beat, read_beat, has_attributes} = 0;
    unanswered_addresses = 0;
    unanswered_data = 0;
  endtask

{% for channel in ["m_axi_ar", "m_axi_aw"] %}
{% set port = "veclane." + channel %}
  task {{ channel }}_offered;
    reg [63:0] address, bytes;
    address = {{ port }}addr;
    bytes = ({{ port }}len + 64'd1) << {{ port }}size;
    if ({{ port }}burst != INCR || 1 << {{ port }}size != BUS_BYTES || address % BUS_BYTES != 0)
      `BROKEN("shape", ("the burst at {{ channel }}addr=0x%0h is not an aligned INCR burst of full beats", address))
    if ({{ port }}id || {{ port }}lock)
      `BROKEN("shape", ("the burst at {{ channel }}addr=0x%0h is exclusive, or its ID is not 0", address))
    if ({{ port }}len >= MAX_BURST)
      `BROKEN("shape", ("the burst at {{ channel }}addr=0x%0h has more than max_burst=%0d beats", address, MAX_BURST))
{% for name in ["cache", "prot"] %}
    if (has_attributes && {{ port }}{{ name }} != attributes[{{ field[channel[-2:] + name] }}])
      `BROKEN("attributes", ("{{ channel }}{{ name }} is 0x%h, and AXI_ATTRIBUTES is 0x%h", {{ port }}{{ name }}, attributes))
{% endfor %}
    if ((address >> {{ port }}size << {{ port }}size) % PAGE_BYTES + bytes > PAGE_BYTES)
      `BROKEN("page", ("the burst at {{ channel }}addr=0x%0h crosses a 4 KiB boundary", address))
{% if channel == "m_axi_ar" %}
    sort_read(address, bytes);
{% else %}
    write_bursts.push_back({ {{ port }}size, {{ port }}len, address});
    join_beats;
{% endif %}
  endtask

{% endfor %}
  task m_axi_w_offered;
    early_beats.push_back({veclane.m_axi_wlast, BUS_BYTES'(veclane.m_axi_wstrb)});
    join_beats;
  endtask

  task join_beats;
    reg [63:0] address, first_byte, next_beat;
    reg [BUS_BYTES-1:0] strobes, lanes;
    reg [7:0] len;
    reg [2:0] size;
    reg last;
    while (write_bursts.size() != 0 && early_beats.size() != 0) begin
      {size, len, address} = write_bursts[0];
      {last, strobes} = early_beats.pop_front();
      if (last != (write_beat == len))
        `BROKEN("last", ("m_axi_wlast is %0d on beat %0d of %0d at 0x%0h", last, write_beat + 1, len + 1, address))

      next_beat = (address >> size) + write_beat + 1 << size;
      first_byte = write_beat == 0 ? address : next_beat - (1 << size);
      lanes = ~(ALL_LANES << next_beat - first_byte) << first_byte % BUS_BYTES;
      if (|(strobes & ~lanes))
        `BROKEN("strobes", ("m_axi_wstrb is 0x%h at 0x%0h, where the address and size allow 0x%h", strobes, first_byte, lanes))
      check_write(word_of(first_byte), strobes);

      write_beat = write_beat == len ? 0 : write_beat + 1;
      if (write_beat == 0) {size, len, address} = write_bursts.pop_front();
    end
  endtask

  task m_axi_ar_taken;
    read_lens.push_back(veclane.m_axi_arlen);
  endtask

  task m_axi_aw_taken;
    unanswered_addresses++;
  endtask

  task m_axi_w_taken;
    if (veclane.m_axi_wlast) unanswered_data++;
  endtask

  // The rest holds the memory to the rules, so that no bench passes a lane on a bus that cannot be.

  task m_axi_r_offered;
    if (read_lens.size() == 0) `BROKEN("response", ("m_axi_rvalid answers no read"))
    else if (veclane.m_axi_rlast != (read_beat == read_lens[0]))
      `BROKEN("last", ("m_axi_rlast is %0d on beat %0d of %0d", veclane.m_axi_rlast, read_beat + 1, read_lens[0] + 1))
  endtask

  task m_axi_r_taken;
    reg [7:0] len;
    read_beat = veclane.m_axi_rlast ? 0 : read_beat + 1;
    if (veclane.m_axi_rlast && !broken) len = read_lens.pop_front();
    if (veclane.m_axi_rlast && !broken) end_read;
  endtask

  task m_axi_b_offered;
    if (unanswered_addresses == 0 || unanswered_data == 0)
      `BROKEN("response", ("m_axi_bvalid answers no whole write"))
  endtask

  task m_axi_b_taken;
    unanswered_addresses--;
    unanswered_data--;
  endtask
