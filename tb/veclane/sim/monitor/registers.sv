  // The 'response' rule on AXI4-Lite, and what that bus tells of commands.

  localparam [1:0] OKAY = 0, EXOKAY = 1;

  // The requests that have been taken, and not answered.
  reg [63:0] read_offsets[$], write_offsets[$];
  reg [8*REGISTER_BYTES-1:0] write_words[$];
  reg write_answer_is_due = 0;
  reg has_done_irq = 0, irq_may_be_done = 0;

  task reset_registers;
    read_offsets.delete();
    write_offsets.delete();
    write_words.delete();
    {write_answer_is_due, has_done_irq, irq_may_be_done, is_faulted} = 0;
  endtask

  // Under MODE.DONE_IRQ, only a register can tell that `irq` means a fault.
  task follow_irq;
    irq_may_be_done = has_done_irq || irq_may_be_done && veclane.irq;
    is_faulted = veclane.irq && (is_faulted || !irq_may_be_done);
  endtask

  task take_write(input [63:0] offset, input [8*REGISTER_BYTES-1:0] word);
    case (offset)
      COMMAND_DATA, COMMAND_LAST: take_push(word, offset == COMMAND_LAST);
      MODE: has_done_irq = (word & DONE_IRQ) != 0;
      AXI_ATTRIBUTES: {has_attributes, attributes} = {1'b1, word};
      RING_BASE_LOW: ring_base[31:0] = word;
      RING_BASE_HIGH: ring_base[63:32] = word;
      RING_MASK: begin
        ring_mask = word;
        empty_ring;
      end
      RING_TAIL: ring_tail = word % RING_COUNT_MODULUS;
      default: ;
    endcase
  endtask

  function is_push(input [63:0] offset);
    is_push = offset == COMMAND_DATA || offset == COMMAND_LAST;
  endfunction

  // A push may wait for room in the lane's queue, for any time.
  task note_writes;
    write_answer_is_due = 0;
    if (write_offsets.size() != 0 && write_words.size() != 0)
      write_answer_is_due = !is_push(write_offsets[0]);
  endtask

  task s_axil_ar_taken;
    if (read_offsets.size() == 0) has_new_commands = 0;
    read_offsets.push_back(veclane.s_axil_araddr / REGISTER_BYTES * REGISTER_BYTES);
  endtask

  task s_axil_aw_taken;
    write_offsets.push_back(veclane.s_axil_awaddr / REGISTER_BYTES * REGISTER_BYTES);
    note_writes;
  endtask

  task s_axil_w_taken;
    write_words.push_back(veclane.s_axil_wdata);
    note_writes;
  endtask

  task s_axil_r_offered;
    reg [63:0] offset;
    if (veclane.s_axil_rresp == EXOKAY) `BROKEN("response", ("s_axil_rresp is EXOKAY"))
    if (read_offsets.size() == 0) `BROKEN("response", ("s_axil_rvalid answers no read"))
    else begin
      offset = read_offsets.pop_front();
      // An idle lane has finished every command that it had when it was asked.
      if (offset == STATUS && veclane.s_axil_rresp == OKAY && !(veclane.s_axil_rdata & BUSY))
        if (!has_new_commands) forget_allocations;
      if (offset == STATUS && (veclane.s_axil_rdata & FAULT) != 0) is_faulted = veclane.irq;
      if (offset == FAULT_CAUSE && veclane.s_axil_rdata != 0) is_faulted = veclane.irq;
    end
  endtask

  task s_axil_b_offered;
    reg [63:0] offset;
    reg [8*REGISTER_BYTES-1:0] word;
    if (veclane.s_axil_bresp == EXOKAY) `BROKEN("response", ("s_axil_bresp is EXOKAY"))
    if (write_offsets.size() == 0 || write_words.size() == 0)
      `BROKEN("response", ("s_axil_bvalid answers no whole write"))
    else begin
      offset = write_offsets.pop_front();
      word = write_words.pop_front();
      if (veclane.s_axil_bresp == OKAY) take_write(offset, word);
      note_writes;
    end
  endtask

{% for event in ["ar_offered", "aw_offered", "w_offered", "r_taken", "b_taken"] %}
  task s_axil_{{ event }}; endtask
{% endfor %}
