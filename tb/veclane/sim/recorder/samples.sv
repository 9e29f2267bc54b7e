  // Sums over periods of time. The period doubles whenever the run has had +samples=N of them, so
  // the longest run leaves a short record. Every signal that is summed tells of the cycle before.

  reg [63:0] period = 1;
  reg [63:0] open_reads = 0, open_writes = 0;
  reg has_sums = 0;
{% for name in sampled %}
  reg [63:0] sum_{{ name }} = 0;
{% endfor %}

  task record_sample;
    if ({{ signal("counters.cycles_increment") }}) begin
      has_sums = 1;
{% for name in cycle_classes %}
      sum_{{ name }} = sum_{{ name }} + {{ signal("counters." ~ name ~ "_increment") }};
{% endfor %}
      sum_read_beats = sum_read_beats + {{ signal("counters.reader_activity.beat") }};
      sum_write_beats = sum_write_beats + {{ signal("counters.writer_activity.beat") }};
      sum_open_reads = sum_open_reads + open_reads;
      sum_open_writes = sum_open_writes + open_writes;
    end
    if (has_sums && ((cycle + 1 & period - 1) == 0 || !{{ signal("counters.busy") }})) begin
      `RECORD((file, "T %0d{{ " %0d" * sampled | length }}\n", cycle
        {%- for name in sampled %}, sum_{{ name }}{% endfor %}))
      has_sums = 0;
{% for name in sampled %}
      sum_{{ name }} = 0;
{% endfor %}
    end
    if (cycle + 1 == samples * period) period = 2 * period;

    if (veclane.m_axi_arvalid && veclane.m_axi_arready) open_reads = open_reads + 1;
    if (veclane.m_axi_rvalid && veclane.m_axi_rready && veclane.m_axi_rlast) open_reads = open_reads - 1;
    if (veclane.m_axi_awvalid && veclane.m_axi_awready) open_writes = open_writes + 1;
    if (veclane.m_axi_bvalid && veclane.m_axi_bready) open_writes = open_writes - 1;
  endtask
