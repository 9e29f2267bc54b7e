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
  {{ checked(mine, valid, p, live, address, "%s && !reaches(%s, %sbytes)" % (has_bytes(p), address[0], p)) }}
{% endmacro %}

{% set p = "dut.bursts.spanned_" %}
  {{ commands.place("measured", p ~ "valid", p ~ "end") }}
  `LEMMA(!({{ p }}valid && {{ p }}run && {{ p }}end))
  {{ checked("measured_mine", p ~ "valid", p, p ~ "live", each(p ~ "address[%d*ADDRESS+:ADDRESS]", lanes), run_spares(p)) }}

{% call(mine, valid, p) commands.queue("finished", "dut.addresses.output_fifo", layouts.addressed, "checked") %}
  {{ addressed(mine, valid, p, p ~ "live", each(p ~ "address[%d*ADDRESS+:ADDRESS]", lanes)) }}
{% endcall %}

  // The range check.
{% set a = "dut.addresses." %}
{% set p = a ~ "checked_" %}
  {{ commands.place("checked", p ~ "valid", p ~ "end", p ~ "valid") }}
  {{ addressed("checked_mine", p ~ "valid", p, p ~ "live", each(p ~ "address%d", lanes)) }}
{% set p = a ~ "compared_" %}
  {{ commands.place("compared", p ~ "valid", p ~ "end", p ~ "valid") }}
  wire [{{ config.lanes - 1 }}:0] passing = {{ p }}live & ~({{ p }}early | {{ p }}late | {{ p }}overruns);
  `LEMMA(!({{ p }}valid && {{ p }}end) || {{ p }}live == 0)
  {{ addressed("compared_mine", p ~ "valid", p, "passing", each(p ~ "address%d", lanes)) }}
  `LEMMA(!multiplied_mine || $signed({{ a }}multiplied_last_run_start)
      == $signed({2'b0, {{ a }}multiplied_allocation_end}) - $signed({2'b0, {{ a }}multiplied_bytes}))

  // Before it, every term of an address is a whole number of elements.
{% macro unchecked(mine, valid, p, live) %}
  `LEMMA(!({{ valid }} && {{ p }}end) || {{ p }}{{ live }} == 0)
  `LEMMA(!({{ mine }} && {{ p }}run && {{ p }}{{ live }}[0]) || {{ has_bytes(p) }})
{% endmacro %}
{% set stages = [
    ("multiplied", "live", each("lane%d.total", lanes)),
    ("adding", "live", each("lane%d.low", lanes)),
    ("multiplying", "live", each("lane%d.product_0_0", lanes) + each("lane%d.addend", lanes)),
    ("bounded", "live", each("bounded_base%d", lanes) + ["bounded_index_stride"]),
    ("wrapped", "active", each("wrapped_behind%d", lanes) + ["column.total", "wrapped_index_stride"]),
    ("shared", "active", ["column.low", "shared_column_stride", "shared_index_stride"]),
    ("picked", "active", ["column.product_0_0", "column.addend", "picked_column_stride", "picked_index_stride"]),
    ("fetched", "active", ["fetched_row_address", "fetched_column_stride", "fetched_index_stride"]),
] %}
{% for name, live, terms in stages %}
{% set p = a ~ name ~ "_" %}
  {{ commands.place(name, p ~ "valid", p ~ "end", p ~ "valid") }}
  {{ unchecked(name ~ "_mine", p ~ "valid", p, live) }}
  `LEMMA(!{{ name }}_mine || {{ p }}size == watched_size && {{ excludes(p) }}
      && aligned({{ p }}allocation_end{% for term in terms %} | {{ a }}{{ term }}{% endfor %}, watched_size))
{% endfor %}

  // These stages never stall, so their queue must never be full.
  {{ commands.tally(a ~ "in_flight", depth_of(a ~ "output_fifo.ram")) }}
  `LEMMA({{ a }}in_flight.count == 8'd0 + {{ a }}output_fifo.stored.count + {{ a }}output_fifo.o__valid
      + {{ a }}checked_valid + {{ a }}compared_valid{% for name, _, _ in stages %} + {{ a }}{{ name }}_valid{% endfor %})
