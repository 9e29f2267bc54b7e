  // The command stream's source, which offers its beats back to back.

  reg [8*STREAM_BYTES+7:0] command_beats[$];  // {last, data}

  task load_commands;
    reg [8*STREAM_BYTES+7:0] beat;
    integer file;
    file = $fopen("{{ files.commands }}", "rb");
    while ($fread(beat, file) > 0) begin
      command_beats.push_back(beat);
      commands_left = commands_left + beat[8*STREAM_BYTES];
    end
    $fclose(file);
    {has_new_commands, first_command, active_cycles, read_beats, write_beats, last_polled} = 0;
    {dram_reads, dram_writes, dram_accesses, dram_row_hits} = 0;
  endtask

  task stream_commands;
    reg [8*STREAM_BYTES+7:0] beat;
    if (has_new_commands) load_commands;
    if (s_axis_cmd_tvalid && veclane.s_axis_cmd_tready) begin
      moved = 1;
      commands_left = commands_left - s_axis_cmd_tlast;
      if (first_command == 0) first_command = cycle;
    end
    if (!s_axis_cmd_tvalid || veclane.s_axis_cmd_tready) begin
      s_axis_cmd_tvalid <= command_beats.size() != 0;
      if (command_beats.size() != 0) begin
        beat = command_beats.pop_front();
        {s_axis_cmd_tlast, s_axis_cmd_tdata} <= beat[8*STREAM_BYTES:0];
      end
    end
  endtask

  // The AXI4-Lite master. Its write channels stall when the memory's do.

  reg [63:0] register_writes[$];  // {offset, value}
  reg address_is_unsent = 1, data_is_unsent = 1;

  task load_writes;
    reg [63:0] write;
    integer file;
    file = $fopen("{{ files.writes }}", "rb");
    while ($fread(write, file) > 0) register_writes.push_back(write);
    $fclose(file);
    {has_new_writes, register_write_error} = 0;
  endtask

  task write_registers;
    reg [63:0] write;
    if (has_new_writes) load_writes;
    if (s_axil_awvalid && veclane.s_axil_awready) begin
      s_axil_awvalid <= 0;
      moved = 1;
    end
    if (s_axil_wvalid && veclane.s_axil_wready) begin
      s_axil_wvalid <= 0;
      moved = 1;
    end
    if (s_axil_bready && veclane.s_axil_bvalid) begin
      write = register_writes.pop_front();
      if (veclane.s_axil_bresp != 0) register_write_error = veclane.s_axil_bresp;
      {address_is_unsent, data_is_unsent, moved} = '1;
    end

    open_register_writes = register_writes.size();
    s_axil_bready <= open_register_writes != 0 && !stalled[B];
    if (open_register_writes != 0) begin
      write = register_writes[0];
      {s_axil_awaddr, s_axil_wdata} <= write[43:0];
      if (address_is_unsent && !stalled[AW]) s_axil_awvalid <= 1;
      if (data_is_unsent && !stalled[W]) s_axil_wvalid <= 1;
      address_is_unsent = address_is_unsent && stalled[AW];
      data_is_unsent = data_is_unsent && stalled[W];
      if (address_is_unsent || data_is_unsent) pending = 1;
    end
  endtask

  // Python gives the address, and starts a single read. The reads of a poll start here.
  reg [63:0] poll_started = 0;
  reg will_repeat = 0;

  task read_register;
    if (s_axil_arvalid) s_axil_arvalid <= !veclane.s_axil_arready;
    else if (veclane.s_axil_rvalid) begin
      read_value = veclane.s_axil_rdata;
      read_response = veclane.s_axil_rresp;
      is_reading = 0;
      will_repeat = (read_value & poll_mask) != 0 && read_response == 0;
      if (will_repeat) last_polled = poll_started;
      else stop_reading;
    end
  endtask

  task poll_register;
    if (!is_reading) begin
      if (elapsed >= poll_cycles) stop_reading;
      else if (!will_repeat && idle_cycles != 0 && commands_left + open_register_writes == 0) begin
        s_axil_arvalid <= 1;
        is_reading = 1;
        poll_started = cycle;
      end
      will_repeat = 0;
    end
  endtask

  task stop_reading;
    poll_mask = 0;
    cycle_limit = elapsed + 1;
  endtask

  task reset_drivers;
    command_beats.delete();
    register_writes.delete();
    {has_new_commands, has_new_writes, commands_left, open_register_writes} = 0;
    {address_is_unsent, data_is_unsent} = '1;
    {s_axis_cmd_tvalid, s_axil_arvalid, s_axil_awvalid, s_axil_wvalid, s_axil_bready} <= 0;
  endtask
