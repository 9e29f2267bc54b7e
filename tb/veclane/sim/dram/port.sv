  // The DRAM's AXI port. It cuts AXI bursts into requests, and crosses to the DRAM's clock. It tells
  // the timed memory when each answer is due: a read beat once it and all before it have their data,
  // and a write response once the controller has queued the write. The DRAM holds no data.

  // verilator public_flat_rw_on
  reg has_dram = 0, restarts_dram = 0;
{% for name in parameters %}
  reg [31:0] {{ name }} = 0;
{% endfor %}
  // verilator public_off

{% include "banks.sv" %}

{% include "controller.sv" %}

  // Requests that the controller has yet to take. Here, a tag counts the answers that they complete.
  reg [63:0] waiting_reads[$], waiting_writes[$];
  reg is_writes_turn = 0;

  // The reorder buffer. A read's tag is its place here.
  reg [TAG_BITS-1:0] beats_of[0:(1<<TAG_BITS)-1];
  reg [TAG_BITS-1:0] oldest_read = 0, next_read = 0;

  // The cycle of the DRAM's clock 0, and the next clock at which it has something to do.
  reg [63:0] dram_epoch = 0, dram_wake = 0;

  // The DRAM's first clock that is not before an edge of the lane's.
  function [63:0] clock_of(input [63:0] lane_cycle);
    clock_of = ((lane_cycle - dram_epoch) * cycle_femtoseconds + clock_femtoseconds - 1) / clock_femtoseconds;
  endfunction

  function [63:0] cycle_of(input [63:0] clock);
    cycle_of = dram_epoch + (clock * clock_femtoseconds + cycle_femtoseconds - 1) / cycle_femtoseconds;
  endfunction

  // Addresses past the DRAM's size wrap around.
  function [63:0] place_of(input [63:0] burst);
    reg [63:0] bank;
    bank = (burst >> ch_shift & ch_mask) << channel_shift | (burst >> ra_shift & ra_mask) << rank_shift
        | (burst >> bg_shift & bg_mask) << group_shift | burst >> ba_shift & ba_mask;
    place_of = bank << BANK | (burst >> ro_shift & ro_mask) << ROW | burst >> co_shift & co_mask;
  endfunction

  task dram_request(input is_write, input [63:0] address, input [63:0] beats);
    reg [63:0] request, start, stop, upto;
    start = address % burst_bytes;
    stop = start + beats * BUS_BYTES;
    for (reg [63:0] burst = 0; start < stop; burst++) begin
      upto = (burst + 1) * burst_bytes < stop ? (burst + 1) * burst_bytes : stop;
      request = place_of(address / burst_bytes + burst);
      request[IS_WRITE] = is_write;
      request[TAG+:TAG_BITS] = is_write ? upto == stop : upto / BUS_BYTES - start / BUS_BYTES;
      if (is_write) waiting_writes.push_back(request);
      else waiting_reads.push_back(request);
      start = upto;
    end
    if (clock_of(cycle) < dram_wake) dram_wake = clock_of(cycle);
  endtask

  // Reads and writes take turns, and the one whose turn it is keeps it until it is taken.
  task offer_requests;
    reg [63:0] request;
    reg is_taken;
    is_taken = 1;
    while (is_taken && waiting_reads.size() + waiting_writes.size() != 0) begin
      if (waiting_reads.size() == 0 || waiting_writes.size() == 0) is_writes_turn = waiting_reads.size() == 0;
      if (is_writes_turn) request = waiting_writes[0];
      else begin
        request = waiting_reads[0];
        request[TAG+:TAG_BITS] = next_read;
        is_taken = TAG_BITS'(next_read + 1) != oldest_read;
      end
      if (is_taken) offer(request, is_taken);
      if (is_taken) begin
        if (is_writes_turn) begin
          request = waiting_writes.pop_front();
          if (request[TAG]) write_dues.push_back(cycle_of(now) + latency);
        end else begin
          request = waiting_reads.pop_front();
          beats_of[next_read] = request[TAG+:TAG_BITS];
          next_read = next_read + 1;
        end
        is_writes_turn = !is_writes_turn;
      end
    end
  endtask

  // A wide beat takes several reads, and the last of them need not be the latest.
  reg [63:0] all_data_at = 0;

  task retire_reads;
    while (oldest_read != next_read && data_at[oldest_read] != NEVER) begin
      if (data_at[oldest_read] > all_data_at) all_data_at = data_at[oldest_read];
      repeat (beats_of[oldest_read]) read_dues.push_back(cycle_of(all_data_at) + latency);
      oldest_read = oldest_read + 1;
      if (dram_wake > now + 1 && waiting_reads.size() != 0) dram_wake = now + 1;
    end
  endtask

  // The DRAM's clocks up to the lane's next edge.
  task step_dram;
    reg [63:0] stop;
    stop = clock_of(cycle + 1);
    while (dram_wake < stop) begin
      now = dram_wake;
      offer_requests;
      step_channels(dram_wake);
      retire_reads;
    end
  endtask

  // With empty queues and closed rows, as just after a refresh.
  task restart_dram;
    waiting_reads.delete();
    waiting_writes.delete();
    {restarts_dram, is_writes_turn, oldest_read, next_read, dram_wake, all_data_at} = 0;
    dram_epoch = cycle;
    reset_banks;
    reset_channels;
  endtask
