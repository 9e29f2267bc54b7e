  // With +writes, every write to UB and to GM.

  reg [63:0] queued_beats = 0;
{% for n in range(rams) %}
  reg [31:0] ram_{{ n }}_port = 0, ram_{{ n }}_ordinal = 0, ram_{{ n }}_row = 0;
  reg [{{ row_bytes }}-1:0] ram_{{ n }}_strobes = 0;
  reg [8*{{ row_bytes }}-1:0] ram_{{ n }}_old = 0;
{% endfor %}

  function [{{ row_bytes }}-1:0] changed(input [8*{{ row_bytes }}-1:0] old, stored);
    /* verilator no_inline_task */
    for (int n = 0; n < {{ row_bytes }}; n++) changed[n] = old[8*n+:8] !== stored[8*n+:8];
  endfunction

  task record_writes;
{% for name, port in ub_ports.items() %}
    if ({{ signal(port ~ "__valid") }} && {{ signal(port ~ "__ready") }})
      `RECORD((file, "P{{ name }} %0d %h %h %h\n", cycle, {{ signal(port ~ "__payload.address") }},
        {{ signal(port ~ "__payload.strobe") }}, {{ signal(port ~ "__payload.data") }}))
{% endfor %}

    // A RAM is written a cycle later, which may be as the command completes. The cycle after
    // that shows what it has stored.
{% for n in range(rams) %}
{% set ram, name = "veclane.buffer.ram_" ~ n, "ram_" ~ n %}
{% for port in ub_ports %}
    if ({{ name }}_port == {{ loop.index }})
      `RECORD((file, "U{{ port }} %0d %0d {{ n }} %h %h %h\n", cycle - 1, {{ name }}_ordinal, {{ name }}_row,
        {{ name }}_strobes | changed({{ name }}_old, {{ ram }}.mem[{{ name }}_row]), {{ ram }}.mem[{{ name }}_row]))
{% endfor %}
{# A write that no port made counts as the last one's. #}
{% for port in ub_ports %}
    {{ "else " if not loop.first }}if (({{ signal("buffer." ~ port ~ "_rams") }} >> {{ n }}) & 1{{ " || |%s.wr_en" % ram if loop.last }}) begin
      {{ name }}_port = {{ loop.index }};
      {{ name }}_ordinal = {{ ordinals[port] }};
    end
{% endfor %}
    else {{ name }}_port = 0;
    if ({{ name }}_port != 0) begin
      {{ name }}_row = {{ ram }}.wr_addr;
      {{ name }}_strobes = {{ ram }}.wr_en;
      {{ name }}_old = {{ ram }}.mem[{{ name }}_row];
    end
{% endfor %}

    // The writer overlaps commands, so only their places in its stream of beats tell them apart.
    if ({{ signal("writer.master.beats.i__valid") }}) queued_beats = queued_beats + 1;
    if ({{ signal("writer.master.endings.i__valid") }}) `RECORD((file, "E %0d %0d\n", cycle, queued_beats))
    if (veclane.m_axi_awvalid && veclane.m_axi_awready)
      `RECORD((file, "A %0d %h %h\n", cycle, veclane.m_axi_awaddr, veclane.m_axi_awlen))
    if (veclane.m_axi_wvalid && veclane.m_axi_wready)
      `RECORD((file, "W %0d %h %h\n", cycle, veclane.m_axi_wstrb, veclane.m_axi_wdata))
  endtask
