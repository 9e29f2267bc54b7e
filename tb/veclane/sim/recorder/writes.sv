  // With +writes, every write to UB and to GM.

  reg [63:0] queued_beats = 0;
{% for n in range(rams) %}
  reg [31:0] ram_{{ n }}_unit = 0, ram_{{ n }}_ordinal = 0, ram_{{ n }}_row = 0;
  reg [{{ row_bytes }}-1:0] ram_{{ n }}_strobes = 0;
  reg [8*{{ row_bytes }}-1:0] ram_{{ n }}_old = 0;
{% endfor %}

  function [{{ row_bytes }}-1:0] changed(input [8*{{ row_bytes }}-1:0] old, stored);
    /* verilator no_inline_task */
    for (int n = 0; n < {{ row_bytes }}; n++) changed[n] = old[8*n+:8] !== stored[8*n+:8];
  endfunction

{% macro written(name, unit) -%}
    begin
      {{ name }}_unit = {{ units[unit] }};
      {{ name }}_ordinal = {{ unit }}_completed + {{ signal("dispatcher." ~ unit ~ "_scoreboard.busy") }};
    end
{%- endmacro %}
  task record_writes;
{% for unit, port in ub_ports.items() %}
    if ({{ signal(port ~ "__valid") }} && {{ signal(port ~ "__ready") }})
      `RECORD((file, "P %0d {{ units[unit] }} %h %h %h\n", cycle, {{ signal(port ~ "__payload.address") }},
        {{ signal(port ~ "__payload.strobe") }}, {{ signal(port ~ "__payload.data") }}))
{% endfor %}

    // A RAM is written a cycle later, which may be as the command completes. The cycle after
    // that shows what it has stored.
{% for n in range(rams) %}
{% set ram, name = "veclane.buffer.ram_" ~ n, "ram_" ~ n %}
    if ({{ name }}_unit != 0)
      `RECORD((file, "U%0d %0d %0d {{ n }} %h %h %h\n", {{ name }}_unit, cycle - 1, {{ name }}_ordinal, {{ name }}_row,
        {{ name }}_strobes | changed({{ name }}_old, {{ ram }}.mem[{{ name }}_row]), {{ ram }}.mem[{{ name }}_row]))
    if (({{ signal("buffer.vector_dst_rams") }} >> {{ n }}) & 1) {{ written(name, "vector") }}
    else if (({{ signal("buffer.reader_tile_rams") }} >> {{ n }}) & 1 || |{{ ram }}.wr_en) {{ written(name, "reader") }}
    else {{ name }}_unit = 0;
    if ({{ name }}_unit != 0) begin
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
