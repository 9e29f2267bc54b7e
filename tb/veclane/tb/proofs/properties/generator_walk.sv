  // Groups, on their way to the lanes.
{% macro group(mine, valid, p) %}
  `LEMMA(!({{ valid }} && {{ p }}end) || {{ p }}active == 0 && !{{ p }}fetch)
  `LEMMA(!{{ mine }} || aligned({{ p }}row_address, watched_size))
{% endmacro %}
{% macro sized_group(mine, valid, p) %}
  {{ group(mine, valid, p) }}
  `LEMMA(!({{ mine }} && {{ p }}run && {{ p }}active[0]) || {{ has_bytes(p) }})
{% endmacro %}
{% call(mine, valid, p) commands.queue("waiting", "dut.group_fifo", layouts.group, "scaled") %}
  {{ sized_group(mine, valid, p) }}
{% endcall %}

{% set g = "dut.groups." %}
{% set p = g ~ "scaled_" %}
  {{ commands.place("scaled", p ~ "valid", p ~ "end", g ~ "o__valid") }}
  {{ sized_group("scaled_mine", p ~ "valid", p) }}
{% set p = g ~ "sized_" %}
  {{ commands.place("sized", p ~ "valid", p ~ "end") }}
  {{ group("sized_mine", p ~ "valid", p) }}
  `LEMMA(!sized_mine || {{ p }}size == watched_size)
  `LEMMA(!(sized_mine && {{ p }}run && {{ p }}active[0])
      || {{ jobs.fits_buffer(p ~ "elements - 1'b1", "watched_size") }})
{% set p = g ~ "placed_" %}
  {{ commands.place("placed", p ~ "valid", p ~ "end") }}
  `LEMMA(!placed_mine || {{ p }}size == watched_size && aligned({{ p }}row_address, watched_size))
  `LEMMA(!(placed_mine && {{ p }}run) || {{ jobs.fits_buffer(p ~ "stop", "watched_size") }})

  // Rows. A command ends with its final row. One that is `split` has active and inactive elements.
{% macro row(name, valid, p, leaves=none, split=none, addresses=["address"]) %}
  {{ commands.place(name, valid, p ~ "final", leaves) }}
  `LEMMA(!{{ name }}_mine || {{ p }}size == watched_size
      && aligned({{ p }}{{ addresses | join(" | " ~ p) }}, watched_size)
      && (!{{ p }}contiguous || {{ jobs.fits_buffer(p ~ "last", "watched_size") }}))
{% if split %}
  `LEMMA(!({{ valid }} && {{ p }}contiguous && {{ split }}) || {{ p }}active_end != 0
      && {{ p }}active_end <= {{ p }}last)
{% endif %}
{% endmacro %}
{% set p = g ~ "cut__payload." %}
  {{ row("cut", g ~ "cut__valid", p, "%scut__valid && %scut__ready && %sfinished" % (g, g, g), "!%scloses_row" % p) }}
  `LEMMA(!{{ g }}cut__valid || {{ g }}finished == ({{ p }}final ? {{ p }}end : {{ p }}closes_row)
      && (!{{ p }}end || {{ p }}final))
  {{ row("counted", g ~ "counted_valid", g ~ "counted_", split="!%scounted_single" % g) }}
  {{ row("spanned", g ~ "spanned_valid", g ~ "spanned_", split="!%sspanned_uniform" % g) }}
{% call(name, valid, p, leaves) commands.skid("walked", "dut.row_skid", layouts.row) %}
  {{ row(name, valid, p, leaves) }}
{% endcall %}
{% set r = "dut.rows." %}
  {{ row("row", r ~ "placed_valid", r ~ "placed_", commands.fires("dut.rows")) }}
  {{ row("summed", r ~ "summed_valid", r ~ "summed_", addresses=["base", "offset"]) }}
  {{ row("paired", r ~ "paired_valid", r ~ "paired_", addresses=["base", "inner", "outer"]) }}

  {{ commands.place("walk", r ~ "walk__valid", 1) }}
  {{ jobs.job("walk", r ~ "walk__payload") }}
  `LEMMA(!walk_mine || walk_sound && walk_rules_size == watched_size
      && !(walk_contiguous && {{ r }}first != 0)
      && aligned(0{% for n in range(layouts.job["axes"].shape.length - 1) %} | {{ r }}offset{{ n }}{% endfor %}, watched_size))

  // The rules go round the walk. The oldest are those of the group that is next for the lanes.
  {{ commands.turns.restart("waiting_turn") }}
{% for n in (1, 0) %}
  {{ fields("rules%d" % n, "dut.rules.held%d" % n, layouts.rules) }}
  {{ commands.place("rules%d" % n, "dut.rules.full[%d]" % n, 1) }}
  `LEMMA(!rules{{ n }}_mine || {{ rules_hold("rules%d_" % n) }})
{% endfor %}
  `LEMMA(job_turn == walk_turn_next)
