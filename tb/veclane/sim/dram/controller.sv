  // Each channel's controller. A request waits in a transaction queue, and then in its bank's command
  // queue. Banks take turns, and each serves requests for its open row first (FR-FCFS).
  //
  // A bank, and a channel, is looked at only from the clock at which it may have something to do.

  localparam MOST_CHANNELS = {{ limits.MOST_CHANNELS }}, MOST_QUEUED = {{ limits.MOST_QUEUED }};
  localparam [63:0] NEVER = ~64'd0;
  // After so many accesses, an open row no longer keeps an older request waiting.
  localparam ROW_HIT_CAP = 4;
  // Writes are drained when their queue is full, or when the banks are idle and it has more than this.
  localparam WRITE_WATERMARK = 8;

  // A request is for one DRAM burst. Its fields are at these bits, and its place is all but the tag.
  localparam ROW = {{ limits.COLUMN_BITS }}, BANK = ROW + ROW_BITS, BANK_BITS = $clog2(MOST_BANKS);
  localparam PLACE_BITS = BANK + BANK_BITS, TAG = PLACE_BITS, TAG_BITS = 12, IS_WRITE = 63;

  // Every queue is a slice of `queued`, oldest first. Each bank has the queue of its own number, and
  // after those each channel has one for reads and one for writes.
  reg [63:0] queued[0:MOST_QUEUED-1];
  int queue_start[0:2*MOST_BANKS-1], queue_length[0:2*MOST_BANKS-1];
  // The requests of the banks that share `command_queue_size` places: one bank, or a rank.
  int pool_length[0:MOST_BANKS-1];

  reg [COMMANDS-1:0] wanted[0:MOST_BANKS-1];
  reg [63:0] bank_wake[0:MOST_BANKS-1], channel_wake[0:MOST_CHANNELS-1];
  int last_bank[0:MOST_CHANNELS-1], in_banks[0:MOST_CHANNELS-1], draining[0:MOST_CHANNELS-1];
  reg may_schedule[0:MOST_CHANNELS-1];

  // The clock by which each read has its data, by tag.
  reg [63:0] data_at[0:(1<<TAG_BITS)-1];

  function int transaction_queue(input int channel, input is_write);
    transaction_queue = MOST_BANKS + 2 * channel + (is_write && has_write_queue);
  endfunction

  task push(input int queue, input [63:0] request);
    queued[queue_start[queue]+queue_length[queue]] = request;
    queue_length[queue] = queue_length[queue] + 1;
  endtask

  task remove(input int queue, input int slot);
    queue_length[queue] = queue_length[queue] - 1;
    for (int n = slot; n < queue_start[queue] + queue_length[queue]; n++) queued[n] = queued[n+1];
  endtask

  // Whether a queued request covers this one. A write covers any, and a read only another read.
  function covers(input int queue, input [63:0] request);
    covers = 0;
    for (int n = queue_start[queue] + queue_length[queue] - 1; n >= queue_start[queue]; n--)
      if (queued[n][PLACE_BITS-1:0] == request[PLACE_BITS-1:0])
        covers = covers || queued[n][IS_WRITE] || !request[IS_WRITE];
  endfunction

  // Take a request, if its queue has room. A covered read is done as soon as the reads before it.
  task offer(input [63:0] request, output is_taken);
    int bank, channel, queue;
    reg is_covered;
    bank = request[BANK+:BANK_BITS];
    channel = bank >> channel_shift;
    queue = transaction_queue(channel, request[IS_WRITE]);
    is_taken = queue_length[queue] < transaction_queue_size;
    if (is_taken) begin
      is_covered = covers(queue, request) || covers(bank, request);
      if (!is_covered && !request[IS_WRITE]) is_covered = covers(transaction_queue(channel, 1), request);
      if (!request[IS_WRITE]) data_at[request[TAG+:TAG_BITS]] = is_covered ? now + 1 : NEVER;
      if (!is_covered) begin
        push(queue, request);
        may_schedule[channel] = 1;
        channel_wake[channel] = now;
        if (request[IS_WRITE]) dram_writes = dram_writes + 1;
        else dram_reads = dram_reads + 1;
      end
    end
  endtask

  // Work out which commands a bank could use, after a change of its queue or its row.
  task plan(input int bank);
    reg [COMMANDS-1:0] commands;
    int oldest;
    commands = 0;
    oldest = queue_start[bank];
    if (!is_open[bank]) commands[ACTIVATE] = queue_length[bank] != 0;
    else if (queue_length[bank] != 0) begin
      for (int n = oldest; n < oldest + queue_length[bank]; n++)
        if (queued[n][ROW+:ROW_BITS] == open_row[bank]) commands[READ+queued[n][IS_WRITE]] = 1;
      if (queued[oldest][ROW+:ROW_BITS] != open_row[bank])
        commands[PRECHARGE] = commands == 0 || accesses[bank] >= ROW_HIT_CAP;
    end
    wanted[bank] = commands;
    bank_wake[bank] = commands == 0 ? NEVER : 0;
  endtask

  // Move the oldest transaction whose bank has room to that bank's queue.
  task schedule(input int channel);
    int queue, writes, slot, stop, bank;
    writes = has_write_queue ? queue_length[transaction_queue(channel, 1)] : 0;
    if (draining[channel] == 0)
      if (writes == transaction_queue_size || writes > WRITE_WATERMARK && in_banks[channel] == 0)
        draining[channel] = writes;

    queue = transaction_queue(channel, draining[channel] != 0);
    stop = queue_start[queue] + queue_length[queue];
    may_schedule[channel] = 0;
    for (slot = queue_start[queue]; slot < stop && !may_schedule[channel]; slot++) begin
      bank = queued[slot][BANK+:BANK_BITS];
      if (pool_length[bank>>pool_shift] < command_queue_size) begin
        push(bank, queued[slot]);
        remove(queue, slot);
        pool_length[bank>>pool_shift] = pool_length[bank>>pool_shift] + 1;
        in_banks[channel] = in_banks[channel] + 1;
        if (draining[channel] != 0) draining[channel] = draining[channel] - 1;
        plan(bank);
        may_schedule[channel] = 1;
        channel_wake[channel] = now + 1;
      end
    end
  endtask

  // Read or write for the oldest request that hits the open row, and whose command is ready.
  task serve(input int bank, input [COMMANDS-1:0] ready);
    reg [63:0] request;
    int slot;
    slot = queue_start[bank];
    while (queued[slot][ROW+:ROW_BITS] != open_row[bank] || !ready[READ+queued[slot][IS_WRITE]]) slot++;
    request = queued[slot];
    remove(bank, slot);
    pool_length[bank>>pool_shift] = pool_length[bank>>pool_shift] - 1;
    in_banks[bank>>channel_shift] = in_banks[bank>>channel_shift] - 1;
    may_schedule[bank>>channel_shift] = 1;

    access(bank, request[IS_WRITE]);
    if (!request[IS_WRITE]) data_at[request[TAG+:TAG_BITS]] = now + read_to_data;
  endtask

  // Issue one command, or on HBM one row command and one column command.
  task issue(input int channel);
    localparam [COMMANDS-1:0] ROW_COMMANDS = 1 << ACTIVATE | 1 << PRECHARGE;
    reg [COMMANDS-1:0] allowed, ready;
    reg [63:0] wake, at;
    int bank, mask;
    allowed = '1;
    wake = NEVER;
    bank = last_bank[channel];
    mask = (1 << channel_shift) - 1;
    for (int left = mask; left >= 0 && allowed != 0; left--) begin
      bank = bank & ~mask | bank + 1 & mask;
      if (bank_wake[bank] <= now) begin
        ready = 0;
        bank_wake[bank] = NEVER;
        for (int command = 0; wanted[bank] >> command != 0; command++)
          if (wanted[bank][command]) begin
            at = earliest(command, bank);
            ready[command] = at <= now && allowed[command];
            if (at < bank_wake[bank]) bank_wake[bank] = at;
          end
        if (ready != 0) begin
          if (ready[ACTIVATE]) activate(bank, queued[queue_start[bank]][ROW+:ROW_BITS]);
          else if (ready[PRECHARGE]) precharge(bank);
          else serve(bank, ready);
          plan(bank);
          last_bank[channel] = bank;
          wake = now;
          if (!has_two_command_buses) allowed = 0;
          else allowed = allowed & ((ready & ROW_COMMANDS) != 0 ? ~ROW_COMMANDS : ROW_COMMANDS);
        end
      end
      if (bank_wake[bank] < wake) wake = bank_wake[bank];
    end
    channel_wake[channel] = wake > now ? wake : now + 1;
  endtask

  reg [63:0] refresh_due = 0;
  int next_to_refresh = 0;  // A bank's number within each channel.

  task refresh_channels;
    int first;
    for (int channel = 0; channel < channels; channel++) begin
      first = (channel << channel_shift) + next_to_refresh;
      refresh(first);
      for (int bank = first; bank < first + refresh_banks; bank++) plan(bank);
      channel_wake[channel] = now;
    end
    next_to_refresh = (next_to_refresh + refresh_banks) % (1 << channel_shift);
    refresh_due = refresh_due + refresh_interval;
  endtask

  // One clock of every channel. `wake` is the next at which any has something to do.
  task step_channels(output [63:0] wake);
    if (now >= refresh_due) refresh_channels;
    wake = refresh_due;
    for (int channel = 0; channel < channels; channel++) begin
      if (channel_wake[channel] <= now) issue(channel);
      if (may_schedule[channel]) schedule(channel);
      if (channel_wake[channel] < wake) wake = channel_wake[channel];
    end
  endtask

  task reset_channels;
    int start;
    start = 0;
    for (int bank = 0; bank < channels << channel_shift; bank++) begin
      queue_start[bank] = start;
      queue_length[bank] = 0;
      pool_length[bank] = 0;
      bank_wake[bank] = NEVER;
      start = start + command_queue_size;
    end
    for (int queue = MOST_BANKS; queue < MOST_BANKS + 2 * channels; queue++) begin
      queue_start[queue] = start;
      queue_length[queue] = 0;
      start = start + transaction_queue_size;
    end
    for (int channel = 0; channel < channels; channel++) begin
      channel_wake[channel] = NEVER;
      last_bank[channel] = channel << channel_shift;
      in_banks[channel] = 0;
      draining[channel] = 0;
      may_schedule[channel] = 0;
    end
    next_to_refresh = 0;
    refresh_due = refresh_interval;
  endtask
