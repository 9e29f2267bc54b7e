  // The 'allocation' rule.
  //
  // An access belongs to the oldest command of its unit whose allocation holds it, or to a later
  // one. The writer runs its commands in order, so every older one is over. The reader's may
  // overtake each other, but complete in order. All are over once the lane has been seen idle,
  // faulted or reset.

  localparam RECORD_BITS = 8 * RECORD_BYTES;
  localparam PACKET_BYTES = (2 + MAX_RANK) * RECORD_BYTES;

  reg [127:0] reader_allocations[$];  // {start, stop}, oldest first
  reg [128:0] writer_allocations[$];  // {reduces, start, stop}
  reg has_new_commands = 0;

  // The packets that are arriving.
  reg [8*PACKET_BYTES-1:0] streamed = 0, pushed = 0;
  reg [63:0] streamed_bytes = 0, pushed_bytes = 0;
  reg stream_is_dropped = 0;

  task forget_allocations;
    reader_allocations.delete();
    writer_allocations.delete();
  endtask

  task reset_allocations;
    forget_allocations;
    {streamed_bytes, pushed_bytes, stream_is_dropped} = 0;
  endtask

  task drop_commands;
    forget_allocations;
    pushed_bytes = 0;
    stream_is_dropped = streamed_bytes != 0;
  endtask

  task learn(input [8*PACKET_BYTES-1:0] packet, input [63:0] bytes);
    reg [RECORD_BITS-1:0] head, body, axis;
    reg [127:0] allocation;
    reg may_access;
    {body, head} = packet;
    allocation = {body[{{ field.allocation_start }}], body[{{ field.allocation_end }}]};
    may_access = bytes == (2 + head[{{ field.rank }}]) * RECORD_BYTES && bytes <= PACKET_BYTES;
    for (int n = 0; may_access && n < head[{{ field.rank }}]; n++) begin
      axis = packet[(2+n)*RECORD_BITS+:RECORD_BITS];
      may_access = axis[{{ field.size }}] != 0;
    end
    if (may_access && allocation[127:64] < allocation[63:0])
      case (head[{{ field.opcode }}])
        {{ opcodes.READER | join(", ") }}: reader_allocations.push_back(allocation);
        {{ opcodes.WRITER | join(", ") }}: writer_allocations.push_back({|head[{{ field.reduce }}], allocation});
        default: ;
      endcase
    has_new_commands = 1;
  endtask

  task s_axis_cmd_t_offered; endtask

  task s_axis_cmd_t_taken;
    if (streamed_bytes < PACKET_BYTES)
      streamed[8*streamed_bytes+:8*STREAM_BYTES] = veclane.s_axis_cmd_tdata;
    streamed_bytes += STREAM_BYTES;
    if (is_faulted) stream_is_dropped = 1;
    if (veclane.s_axis_cmd_tlast) begin
      if (!stream_is_dropped) learn(streamed, streamed_bytes);
      {streamed_bytes, stream_is_dropped} = 0;
    end
  endtask

  task take_push(input [8*REGISTER_BYTES-1:0] word, input last);
    if (pushed_bytes < PACKET_BYTES) pushed[8*pushed_bytes+:8*REGISTER_BYTES] = word;
    pushed_bytes += REGISTER_BYTES;
    if (last && !is_faulted) learn(pushed, pushed_bytes);
    if (last || is_faulted) pushed_bytes = 0;
  endtask

  function [63:0] word_of(input [63:0] address);
    word_of = address - address % BUS_BYTES;
  endfunction

  // Whether every bus word from that of `first` to that of `last` has a byte in an allocation.
  function touches(input [127:0] allocation, input [63:0] first, last);
    touches = word_of(first) + BUS_BYTES > allocation[127:64] && word_of(last) < allocation[63:0];
  endfunction

  function holds(input [127:0] allocation, input [63:0] word, input [BUS_BYTES-1:0] strobes);
    reg [63:0] start, stop;
    {start, stop} = allocation;
    holds = touches(allocation, word, word);
    if (holds && start > word) holds = strobes >> start - word << start - word == strobes;
    if (holds && stop < word + BUS_BYTES) holds = strobes >> stop - word == 0;
  endfunction

  task check_read(input [63:0] address, bytes);
    reg [128:0] entry;
    reg found;
    found = 0;
    for (int n = 0; !found && n < writer_allocations.size(); n++) begin
      entry = writer_allocations[n];
      if (entry[128]) found = touches(entry[127:0], address, address + bytes - 1);
    end
    for (int n = 0; !found && n < reader_allocations.size(); n++) begin
      found = touches(reader_allocations[n], address, address + bytes - 1);
      if (found) for (int k = READER_SLOTS; k <= n; k++) entry[127:0] = reader_allocations.pop_front();
    end
    if (!found)
      `BROKEN("allocation", ("the read of %0d bytes at 0x%0h is outside the allocation of every command that may be running", bytes, address))
  endtask

  task check_write(input [63:0] word, input [BUS_BYTES-1:0] strobes);
    reg [128:0] entry;
    reg found;
    found = 0;
    while (!found && writer_allocations.size() != 0) begin
      entry = writer_allocations[0];
      found = holds(entry[127:0], word, strobes);
      if (!found) entry = writer_allocations.pop_front();
    end
    if (!found)
      `BROKEN("allocation", ("the write at 0x%0h with strobes 0x%h is outside the allocation of every command that may be running", word, strobes))
  endtask
