  // Following the command ring, so that the 'allocation' rule knows its reads and its commands.

  reg [63:0] ring_base = 0, ring_mask = 0, ring_tail = 0, ring_asked = 0;
  reg [8*PACKET_BYTES-1:0] fetched = 0;
  reg [63:0] fetched_bytes = 0;
  reg [8:0] open_reads[$];  // {is a fetch, the first byte that it takes of its word}

  task empty_ring;
    {ring_tail, ring_asked, fetched_bytes} = 0;
  endtask

  task reset_ring;
    empty_ring;
    open_reads.delete();
    {ring_base, ring_mask} = 0;
  endtask

  task sort_read(input [63:0] address, bytes);
    reg [63:0] next;
    reg is_fetch;
    next = (ring_base & ~ring_mask | ring_asked & ring_mask) % (64'd1 << ADDRESS_BITS);
    is_fetch = ring_asked != ring_tail && address == word_of(next) && bytes == BUS_BYTES;
    open_reads.push_back({is_fetch, 8'(next % BUS_BYTES)});
    if (is_fetch) ring_asked = (ring_asked + STREAM_BYTES) % RING_COUNT_MODULUS;
    else check_read(address, bytes);
  endtask

  task end_read;
    reg [7:0] first;
    reg is_fetch;
    {is_fetch, first} = open_reads.pop_front();
    if (is_fetch && veclane.m_axi_rresp[1]) fetched_bytes = 0;
    else if (is_fetch) begin
      if (fetched_bytes < PACKET_BYTES)
        fetched[8*fetched_bytes+:8*STREAM_BYTES] = veclane.m_axi_rdata >> 8 * first;
      fetched_bytes += STREAM_BYTES;
      if (fetched_bytes == (2 + fetched[{{ field.rank }}]) * RECORD_BYTES) begin
        learn(fetched, fetched_bytes);
        fetched_bytes = 0;
      end
    end
  endtask
