  // The burst cutter. What is left of a run goes from `offset` to `stop`, `more` words later.
  {{ fields("offer", "dut.bursts.o__payload", layouts.request) }}
  {{ requests.request("offer", "dut.bursts.o__valid", "offer_", commands.fires("dut.bursts")) }}
  `LEMMA(offer_formed && offer_spares && (offer_aligned || !offer_mine))
  `LEMMA(dut.bursts.o__valid || offer_due == 0)
{% macro run_spares(p) %}
({ {{ p }}more, {{ p }}stop } >= {{ p }}offset
      && !reaches({ {{ p }}address[OFFSET+:LINE], {{ p }}offset }, { {{ p }}more, {{ p }}stop } - {{ p }}offset + 1))
{%- endmacro %}
{% set p = "dut.bursts.cut__payload." %}
  `LEMMA(!dut.bursts.o__valid || {{ p }}closes == (!{{ p }}run || {{ p }}more == 0)
      && !({{ p }}run && {{ p }}end))
  `LEMMA(!(offer_mine && offer_beat) || {{ run_spares(p) }})

{# A group whose `live` lanes have passed the range check. `run` says that a live run spares. #}
{% macro checked(mine, valid, p, live, address, run) %}
  `LEMMA(!({{ valid }} && {{ p }}end) || {{ live }} == 0)
  `LEMMA(!{{ mine }} || {{ p }}size == watched_size)
  `LEMMA(!({{ mine }} && {{ p }}run && {{ live }}[0]) || {{ run }})
{% for n in lanes %}
  `LEMMA(!({{ mine }} && !{{ p }}run && {{ live }}[{{ n }}])
      || aligned({{ address[n] }}, watched_size)
      && {{ address[n] }} >> watched_size != outside >> watched_size)
{% endfor %}
{% endmacro %}
{% macro addressed(mine, valid, p, live, address) %}
  {{ checked(mine, valid, p, live, address, "!reaches(%s, %sextent + 1)" % (address[0], p)) }}
{% endmacro %}

{% set p = "dut.bursts.spanned_" %}
  {{ commands.place("measured", p ~ "valid", p ~ "end") }}
  `LEMMA(!({{ p }}valid && {{ p }}run && {{ p }}end))
  {{ checked("measured_mine", p ~ "valid", p, p ~ "live", each(p ~ "address[%d*ADDRESS+:ADDRESS]", lanes), run_spares(p)) }}

  // The range check.
{% set a = "dut.addresses." %}
{% set moves = a ~ "joined__ready" %}
{% set p = a ~ "checked_" %}
  {{ commands.place("checked", p ~ "valid", p ~ "end", p ~ "valid && " ~ moves) }}
  {{ addressed("checked_mine", p ~ "valid", p, p ~ "live", each(p ~ "address%d", lanes)) }}
{% set p = a ~ "compared_" %}
  {{ commands.place("compared", p ~ "valid", p ~ "end", p ~ "valid && " ~ moves) }}
  wire [{{ config.lanes - 1 }}:0] passing = {{ p }}live & ~({{ p }}early | {{ p }}late | {{ a }}overruns);
  `LEMMA(!({{ p }}valid && {{ p }}end) || {{ p }}live == 0)
  {{ addressed("compared_mine", p ~ "valid", p, "passing", each(p ~ "address%d", lanes)) }}

  // Before it, every term of an address is a whole number of elements.
{% set stages = [
    ("multiplied", "live", each("lane%d.total", lanes)),
    ("adding", "live", each("lane%d.low", lanes)),
    ("bounded", "live", each("lane%d.product_0_0", lanes) + each("bounded_base%d", lanes)),
    ("wrapped", "active", ["column.total"]),
    ("shared", "active", ["column.low"]),
    ("picked", "active", ["column.product_0_0", "picked_row_address"]),
    ("fetched", "active", ["fetched_row_address", "fetched_column_stride"]),
] %}
{% for name, live, terms in stages %}
{% set p = a ~ name ~ "_" %}
  {{ commands.place(name, p ~ "valid", p ~ "end", p ~ "valid && " ~ moves) }}
  wire {{ name }}_ends = {{ p }}valid && {{ p }}end;
  `LEMMA(!{{ name }}_ends || {{ p }}{{ live }} == 0)
  `LEMMA(!{{ name }}_mine || {{ p }}size == watched_size
      && aligned(0{% for term in terms %} | {{ a }}{{ term }}{% endfor %}, watched_size))
{% endfor %}

  // A stage's constants are those of its own command, and of one whose end is on its way there.
{% macro holds(n, sound) %}
{% set name, earlier = stages[n][0], stages[n + 1 :] | map("first") | list %}
  `LEMMA({{ a }}{{ name }}_ending == 4'd0{% for other in earlier %} + {{ other }}_ends{% endfor %})
  `LEMMA(!({{ name }}_mine || {{ a }}{{ name }}_ending && {{ earlier[0] }}_turn == watched) || {{ sound }})
{% endmacro %}
{% set p = a ~ "multiplied_" %}
  {{ holds(0, "%s && aligned(%sallocation_end, watched_size)" % (is_watched(p), p)) }}
{% set p = a ~ "wrapped_" %}
  {{ holds(3, "aligned(%s, watched_size)" % (each(p ~ "behind%d", lanes[:-1]) + [p ~ "index_stride"]) | join(" | ")) }}
  // The rules stay until their command's end has entered.
{% for name, _, _ in stages %}
  `LEMMA(!{{ a }}{{ name }}_valid || dut.rules.full[1]{% for other, _, _ in stages[loop.index0 :] %} || {{ other }}_ends{% endfor %})
{% endfor %}
