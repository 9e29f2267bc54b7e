      // What the unfinished commands were waiting for when the simulation ended.
{% for unit, code in units.items() %}
{% set board = "dispatcher." ~ unit ~ "_scoreboard" %}
      if ({{ signal(board ~ ".busy") }})
        `RECORD((file, "U %0d {{ code }} %0d{{ " %0d" * limits[unit] | length }}\n", cycle,
          {% for condition in limits[unit].values() %}({{ condition }}) ? {{ loop.index0 }} : {% endfor %}0
          {%- for limit in limits[unit] %}, {{ unit }}_{{ limit }}{% endfor %}))
      if ({{ signal("dispatcher.command__valid") }})
        `RECORD((file, "H %0d {{ code }} %0d %0d %0d %0d\n", cycle, {{ signal("dispatcher.number") }},
          {{ signal(board ~ ".blocking") }}, {{ signal(board ~ ".head") if slots[unit] > 1 else 0 }}, {{ slots[unit] }}))
{% endfor %}
