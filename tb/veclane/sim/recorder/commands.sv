  // When each command starts and completes, and how its unit spends the cycles in between.

  reg [63:0] waited = 0, waited_until = 0, blocker = 0;
{% for name in generators %}
  reg {{ name }}_failed = 0;
{% endfor %}
{% for unit in units %}
  reg [31:0] {{ unit }}_completed = 0;
{% for limit in limits[unit] %}
  reg [31:0] {{ unit }}_{{ limit }} = 0;
{% endfor %}
{% endfor %}

  task record_commands;
    if ({{ signal("counters.hazard") }}) begin
      waited = waited + 1;
      waited_until = cycle;
    end
{% for unit, code in units.items() %}
{% set board = "dispatcher." ~ unit ~ "_scoreboard" %}

    if ({{ signal(board ~ ".busy") }}) begin
{% for limit, condition in limits[unit].items() %}
      {{ "else " if not loop.first }}if ({{ condition }}) {{ unit }}_{{ limit }} = {{ unit }}_{{ limit }} + 1;
{% endfor %}
    end
    if ({{ signal(board ~ ".retire") }}) begin
      `RECORD((file, "D %0d {{ code }}{{ " %0d" * limits[unit] | length }}\n", cycle
        {%- for limit in limits[unit] %}, {{ unit }}_{{ limit }}{% endfor %}))
      {{ unit }}_completed = {{ unit }}_completed + 1;
{% for limit in limits[unit] %}
      {{ unit }}_{{ limit }} = 0;
{% endfor %}
      if ({{ signal(board ~ ".hazard") }} && {{ signal("counters.hazard") }}) blocker = {{ signal(board ~ ".oldest") }};
    end
{% endfor %}

{% for unit, code in units.items() %}
    if ({{ signal("dispatcher." ~ unit ~ "_scoreboard.add") }}) begin
      `RECORD((file, "S %0d {{ code }} %0d %0d %0d %0d\n", cycle, {{ signal("dispatcher.number") }}, waited, waited_until, blocker))
      waited = 0;
    end
{% endfor %}
    if ({{ signal("counters.completions.0.valid") }})
      `RECORD((file, "K %0d %0d\n", cycle, {{ signal("dispatcher.number") }}))
{% for name in generators %}
    if (!{{ name }}_failed && {{ signal(name ~ ".failing") }}) begin
      `RECORD((file, "F %0d {{ name }}\n", cycle))
      {{ name }}_failed = 1;
    end
{% endfor %}
  endtask
