  // Groups, on their way to the lanes.
{% macro group(mine, valid, p) %}
  `LEMMA(!({{ valid }} && {{ p }}end) || {{ p }}active == 0 && !{{ p }}fetch)
  `LEMMA(!{{ mine }} || aligned({{ p }}row_address, watched_size))
{% endmacro %}
{% call(mine, valid, p) commands.queue("waiting", "dut.group_fifo", layouts.group, "sized") %}
  {{ group(mine, valid, p) }}
{% endcall %}

{% set g = "dut.groups." %}
{% set p = g ~ "sized_" %}
  {{ commands.place("sized", p ~ "valid", p ~ "end", "%sgroup__valid && %sgroup__ready" % (g, g)) }}
  {{ group("sized_mine", p ~ "valid", p) }}
{% set p = g ~ "placed_" %}
  {{ commands.place("placed", p ~ "valid", p ~ "end") }}
  `LEMMA(!placed_mine || aligned({{ p }}row_address, watched_size))

  // Rows. A command ends with its final row.
{% macro row(name, valid, p, address, leaves=none) %}
  {{ commands.place(name, valid, p ~ "final", leaves) }}
  `LEMMA(!{{ name }}_mine || aligned({{ address }}, watched_size))
{% endmacro %}
{% set p = g ~ "cut__payload." %}
  {{ row("cut", g ~ "cut__valid", p, p ~ "address", "%scut__valid && %scut__ready && %sfinished" % (g, g, g)) }}
  `LEMMA(!{{ g }}cut__valid || {{ g }}finished == ({{ p }}final ? {{ p }}end : {{ p }}closes_row)
      && (!{{ p }}end || {{ p }}final))
{% set p = g ~ "planned__payload." %}
  {{ row("planned", g ~ "planned__valid", p, p ~ "address") }}
  `LEMMA({{ g }}planned_slice.backed_up == {{ g }}planned__valid)
{% set r = "dut.rows." %}
{% set wheels = range(layouts.job["axes"].shape.length - 1) %}
  {{ row("row", r ~ "placed_valid", r ~ "placed_", r ~ "start0", commands.fires("dut.rows")) }}
  {{ row("stepped", r ~ "stepped_valid", r ~ "stepped_", r ~ "stepped_step") }}

  {{ commands.place("walk", r ~ "walk__valid", 1) }}
  {{ jobs.job("walk", r ~ "walk__payload") }}
  `LEMMA(!walk_mine || walk_sound && walk_rules_size == watched_size)

  // The starts are whole elements once a command's first row has been placed.
  wire starts_aligned = aligned({{ each(r ~ "start%d", wheels) | join(" | ") }}, watched_size);
  `LEMMA(!({{ r }}walk__valid && {{ r }}opens) || {{ r }}wheel == {{ wheels[-1] }})
  `LEMMA(!stepped_mine || starts_aligned
      || {{ r }}stepped_wheel == {{ wheels[-1] }} && {{ r }}start{{ wheels[-1] }} == 0)
  `LEMMA(!({{ r }}walk__valid && !{{ r }}opens) || {{ r }}stepped_valid && !{{ r }}stepped_final)

  // The rules go round the walk. The oldest are those of the group that is next for the lanes.
  {{ commands.turns.restart("waiting_turn") }}
{% call(name, held) commands.slices("rules", "dut.rules", 2) %}
  {{ fields(name, held, layouts.rules) }}
  `LEMMA(!{{ name }}_mine || {{ rules_hold(name ~ "_") }})
{% endcall %}
  `LEMMA(job_turn == walk_turn_next)
