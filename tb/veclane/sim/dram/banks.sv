  // The DRAM's banks, and the first clock at which each may take each command.
  //
  // Banks are numbered by channel, then rank, then bank group. So a shift of a bank's number gives
  // that of its group, its rank or its channel.

  localparam MOST_BANKS = {{ limits.MOST_BANKS }}, ROW_BITS = {{ limits.ROW_BITS }};
  localparam ACTIVATE = 0, PRECHARGE = 1, READ = 2, WRITE = 3, COMMANDS = 4;
  localparam WINDOW = 32;

  reg [63:0] now = 0;  // In DRAM clocks.

  reg is_open[0:MOST_BANKS-1];
  reg [ROW_BITS-1:0] open_row[0:MOST_BANKS-1];
  int accesses[0:MOST_BANKS-1];  // Since the row was opened.

  // A command must wait for all three of its bank's, its group's and its rank's limit.
  reg [63:0] bank_limit[0:MOST_BANKS*COMMANDS-1];
  reg [63:0] group_limit[0:MOST_BANKS*COMMANDS-1];
  reg [63:0] rank_limit[0:MOST_BANKS*COMMANDS-1];

  // The clocks of each rank's latest activations, in a ring.
  reg [63:0] activated_at[0:MOST_BANKS*WINDOW-1];
  reg [63:0] activations[0:MOST_BANKS-1];

  function [63:0] earliest(input int command, input int bank);
    reg [63:0] limit;
    earliest = bank_limit[bank*COMMANDS+command];
    limit = group_limit[(bank>>group_shift)*COMMANDS+command];
    if (limit > earliest) earliest = limit;
    limit = rank_limit[(bank>>rank_shift)*COMMANDS+command];
    if (limit > earliest) earliest = limit;
  endfunction

{% macro hold(scope, number, command, clock) %}
{% set limit = "%s_limit[(%s)*COMMANDS+%s]" % (scope, number, command | upper) %}
if ({{ limit }} < {{ clock }}) {{ limit }} = {{ clock }};
{%- endmacro %}
{% for command in ["activate", "precharge", "read", "write"] %}
  // The rules that follow from a command at the clock `at`.
  task after_{{ command }}(input int bank, input [63:0] at);
{% for rule in rules if rule.first == command %}
{% if rule.scope == "other_ranks" %}
    for (int other = 1; other < 1 << channel_shift - rank_shift; other++)
      {{ hold("rank", "bank >> rank_shift ^ other", rule.second, "at + " + rule.name) }}
{% else %}
{% set number = "bank" if rule.scope == "bank" else "bank >> %s_shift" % rule.scope %}
    {{ hold(rule.scope, number, rule.second, "at + " + rule.name) }}
{% endif %}
{% endfor %}
  endtask

{% endfor %}
  // At most `count` activations of a rank fit in any `window` clocks.
  task limit_activations(input int rank, input int count, input [63:0] window);
    reg [63:0] oldest;
    if (activations[rank] >= count) begin
      oldest = activated_at[rank*WINDOW+(activations[rank]-count)%WINDOW];
      {{ hold("rank", "rank", "activate", "oldest + window") }}
    end
  endtask

  task activate(input int bank, input [ROW_BITS-1:0] row);
    int rank;
    is_open[bank] = 1;
    open_row[bank] = row;
    accesses[bank] = 0;
    after_activate(bank, now);

    rank = bank >> rank_shift;
    activated_at[rank*WINDOW+activations[rank]%WINDOW] = now;
    activations[rank] = activations[rank] + 1;
    limit_activations(rank, 4, four_activate_window);
    if (thirty_two_activate_window != 0) limit_activations(rank, 32, thirty_two_activate_window);
  endtask

  // Now, or else as soon as the rules allow, which is what an auto-precharge does.
  task precharge(input int bank);
    reg [63:0] at;
    at = earliest(PRECHARGE, bank);
    is_open[bank] = 0;
    after_precharge(bank, at > now ? at : now);
  endtask

  task access(input int bank, input is_write);
    if (is_write) after_write(bank, now);
    else after_read(bank, now);
    dram_accesses = dram_accesses + 1;
    if (accesses[bank] != 0) dram_row_hits = dram_row_hits + 1;
    accesses[bank] = accesses[bank] + 1;
    if (closes_rows) precharge(bank);
  endtask

  // Close `refresh_banks` banks, and refresh them together once the last is idle.
  task refresh(input int first);
    reg [63:0] start;
    start = now;
    for (int bank = first; bank < first + refresh_banks; bank++) begin
      if (is_open[bank]) precharge(bank);
      if (bank_limit[bank*COMMANDS+ACTIVATE] > start) start = bank_limit[bank*COMMANDS+ACTIVATE];
    end
    for (int bank = first; bank < first + refresh_banks; bank++)
      bank_limit[bank*COMMANDS+ACTIVATE] = start + refresh_clocks;
  endtask

  task reset_banks;
    for (int bank = 0; bank < channels << channel_shift; bank++) begin
      is_open[bank] = 0;
      activations[bank] = 0;
    end
    for (int n = 0; n < COMMANDS * channels << channel_shift; n++) begin
      bank_limit[n] = 0;
      group_limit[n] = 0;
      rank_limit[n] = 0;
    end
  endtask
