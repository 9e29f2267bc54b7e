  // The timed memory on the AXI4 port. It is ideal, unless ../dram says when answers are due.
  //
  // It moves one beat a cycle each way, and answers in order. A read takes its data when its
  // address is accepted, which is the earliest that AXI allows. A write lands when its response is
  // taken, which is the latest. The bus monitor ends the run at an illegal burst.

  // The first cycle in which each read beat, and each write response, may be taken. A DRAM can tell
  // only some time after the request.
  reg [63:0] read_dues[$], write_dues[$];

{{ dram }}
  // The channels that stall in this cycle, by five draws of SplitMix64.
  localparam AR = 0, R = 1, AW = 2, W = 3, B = 4;
  reg [B:AR] stalled = 0;

  task draw_stalls;
    reg [63:0] draw;
    for (int channel = AR; channel <= B; channel++) begin
      rng = rng + 64'h9E3779B97F4A7C15;
      draw = (rng ^ rng >> 30) * 64'hBF58476D1CE4E5B9;
      draw = (draw ^ draw >> 27) * 64'h94D049BB133111EB;
      stalled[channel] = (draw ^ draw >> 31) >> 32 < stall_threshold;
    end
  endtask

  function [1:0] response(input [63:0] address, input [63:0] beats);
    response = address < error_stop && error_start < address + beats * BUS_BYTES ? error_code : 0;
  endfunction

  // Each read beat that has yet to be taken.
  reg [2:0] read_tags[$];  // {response, last}
  reg [8*BUS_BYTES-1:0] read_words[$];

  task accept_read;
    reg [63:0] address;
    reg [8*BUS_BYTES-1:0] word;
    address = veclane.m_axi_araddr;
    if (has_dram) dram_request(0, address, veclane.m_axi_arlen + 64'd1);
    for (int left = veclane.m_axi_arlen; left >= 0; left--) begin
      gm_read(address / BUS_BYTES * BUS_BYTES, word);
      read_words.push_back(word);
      read_tags.push_back({response(address, 1), left == 0});
      if (!has_dram) read_dues.push_back(cycle + latency);
      address = address + BUS_BYTES;
    end
    open_reads = open_reads + 1;
  endtask

  task step_reads;
    reg [63:0] due;
    reg [2:0] tag;
    if (veclane.m_axi_arvalid) begin
      if (m_axi_arready) accept_read;
      moved = moved || m_axi_arready;
      pending = pending || !m_axi_arready;
    end
    m_axi_arready <= !stalled[AR];

    if (m_axi_rvalid && veclane.m_axi_rready) begin
      moved = 1;
      read_beats = read_beats + 1;
      open_reads = open_reads - m_axi_rlast;
    end
    if (!m_axi_rvalid || veclane.m_axi_rready) begin
      if (open_reads != 0) pending = 1;
      if (read_dues.size() == 0 || stalled[R]) m_axi_rvalid <= 0;
      else if (read_dues[0] > cycle + 1) m_axi_rvalid <= 0;
      else begin
        due = read_dues.pop_front();
        tag = read_tags.pop_front();
        {m_axi_rvalid, m_axi_rresp, m_axi_rlast} <= {1'b1, tag};
        m_axi_rdata <= read_words.pop_front();
      end
    end
  endtask

  // Each write from its address to its response, and each beat until it lands. Beats may come
  // before their address. The first `whole_writes` have all their beats.
  reg [63:0] write_addresses[$], write_lengths[$];
  int whole_writes = 0;
  reg [8*BUS_BYTES-1:0] write_words[$];
  reg [BUS_BYTES-1:0] write_strobes[$];
  reg [63:0] beats_expected = 0, beats_received = 0, last_beats = 0;

  task land_write;
    reg [63:0] address, length, due;
    reg [8*BUS_BYTES-1:0] word, merged;
    reg [BUS_BYTES-1:0] strobes;
    address = write_addresses.pop_front();
    length = write_lengths.pop_front();
    due = write_dues.pop_front();
    address = address / BUS_BYTES * BUS_BYTES;
    repeat (length) begin
      word = write_words.pop_front();
      strobes = write_strobes.pop_front();
      if (&strobes) merged = word;
      else begin
        gm_read(address, merged);
        for (int n = 0; strobes >> n != 0; n++) if (strobes[n]) merged[8*n+:8] = word[8*n+:8];
      end
      if (strobes != 0) gm_write(address, merged);
      address = address + BUS_BYTES;
    end
    open_writes = open_writes - 1;
    whole_writes = whole_writes - 1;
  endtask

  task accept_writes;
    if (veclane.m_axi_awvalid && m_axi_awready) begin
      write_addresses.push_back(64'(veclane.m_axi_awaddr));
      write_lengths.push_back(veclane.m_axi_awlen + 64'd1);
      beats_expected = beats_expected + veclane.m_axi_awlen + 1;
      open_writes = open_writes + 1;
      moved = 1;
    end
    if (veclane.m_axi_wvalid && m_axi_wready) begin
      write_words.push_back(veclane.m_axi_wdata);
      write_strobes.push_back(veclane.m_axi_wstrb);
      beats_received = beats_received + 1;
      last_beats = last_beats + veclane.m_axi_wlast;
      write_beats = write_beats + 1;
      moved = 1;
    end
    if (veclane.m_axi_awvalid && !m_axi_awready || veclane.m_axi_wvalid && !m_axi_wready) pending = 1;
    beats_without_address = beats_received > beats_expected ? beats_received - beats_expected : 0;

    if (last_beats != 0 && whole_writes < open_writes) begin
      if (has_dram) dram_request(1, write_addresses[whole_writes], write_lengths[whole_writes]);
      else write_dues.push_back(cycle + latency);
      whole_writes = whole_writes + 1;
      last_beats = last_beats - 1;
    end
  endtask

  task step_writes;
    if (veclane.m_axi_awvalid || veclane.m_axi_wvalid) accept_writes;
    m_axi_awready <= !stalled[AW];
    m_axi_wready <= !stalled[W];

    if (m_axi_bvalid && veclane.m_axi_bready) begin
      moved = 1;
      land_write;
    end
    if (!m_axi_bvalid || veclane.m_axi_bready) begin
      if (whole_writes != 0) pending = 1;
      if (write_dues.size() == 0) m_axi_bvalid <= 0;
      else begin
        m_axi_bvalid <= write_dues[0] <= cycle + 1 && !stalled[B];
        m_axi_bresp <= response(write_addresses[0], write_lengths[0]);
      end
    end
  endtask

  // A read does not see a write that lands at the same edge.
  task step_memory;
    if (restarts_dram) restart_dram;
    step_reads;
    step_writes;
    if (has_dram) step_dram;
  endtask

  task reset_memory;
    read_dues.delete();
    read_tags.delete();
    read_words.delete();
    write_addresses.delete();
    write_lengths.delete();
    write_dues.delete();
    write_words.delete();
    write_strobes.delete();
    {beats_expected, beats_received, last_beats, whole_writes} = 0;
    restarts_dram = has_dram;
    {open_reads, open_writes, beats_without_address} = 0;
    {m_axi_arready, m_axi_rvalid, m_axi_awready, m_axi_wready, m_axi_bvalid} <= 0;
  endtask
