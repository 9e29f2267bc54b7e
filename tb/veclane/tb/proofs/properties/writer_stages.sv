  // A writer with one lane and no lines, whose requests keep the contract of requests.sv.
{% set C = "dut.combiner." %}
{% set p = C ~ "placed_" %}
  {{ requests.frame("placed", "(%svalid && %ssends)" % (p, p), p, "!%send" % p, p ~ "line", 0) }}
  `LEMMA(placed_framed)
  `LEMMA(!(placed_mine && !{{ p }}end && placed_at == outside_line
      && {{ p }}strobes0[outside_offset]))

  // An access or an update, which `writes` an element unless it is a beat.
{% macro access(name, valid, p, writes, leaves=none) %}
  {{ requests.frame(name, valid, p, p ~ "beat", p ~ "line", "%s && !%sbeat" % (writes, p), leaves) }}
  `LEMMA({{ name }}_framed && {{ requests.beat_spares(name, p) }})
  `LEMMA(!({{ name }}_mine && {{ writes }} && !{{ p }}beat && !{{ p }}end)
      || aligned({{ p }}offsets, {{ p }}size)
      && !({{ name }}_at == outside_line && covers({{ p }}offsets, {{ p }}size)))
{% endmacro %}
{% for name in ("rotated", "framed", "placed") %}
{% set p = "dut.unpacker.%s_" % name %}
  {{ fields("unpacker_" ~ name, p ~ "actions", layouts.actions) }}
  {{ access("unpacker_" ~ name, p ~ "valid", p, "unpacker_%s_bypass" % name) }}
  `LEMMA(!({{ p }}valid && {{ p }}beat) || unpacker_{{ name }}_bypass)
{% endfor %}
{% call(name, valid, p, leaves) commands.skid("planned", "dut.access_skid", layouts.access) %}
  {{ access(name, valid, p, p ~ "replace", leaves) }}
{% endcall %}
  {{ fields("access", "dut.lookup.o__payload", layouts.access) }}
  {{ access("access", "dut.lookup.o__valid", "access_", "access_replace", commands.fires("dut.lookup")) }}

{% set L = "dut.lookup." %}
  `LEMMA(!{{ L }}hitting)
  `LEMMA(!{{ L }}related_valid || {{ L }}related_same_set0 && {{ L }}related_same_tag0)
{% for name, live in [("related", L ~ "missing"), ("looked", L ~ "looked_live"), ("keyed", L ~ "keyed_live")] %}
{% set p = L ~ name ~ "_" %}
  wire [0:0] {{ name }}_live = {{ live }} && !{{ p }}beat;
  {{ requests.request(name, p ~ "valid", p, live=name ~ "_live", addresses=["{%skeys0, %soffsets0}" % (p, p)]) }}
  `LEMMA({{ name }}_formed && {{ name }}_spares && ({{ name }}_aligned || !{{ name }}_mine))
{% endfor %}

  {{ requests.given() }}
  `ASSUME(given_formed && given_spares && (given_aligned || !given_mine))
  `COVER(writes_an_element_beside_the_byte, writes_beside && beats_held_w_strobe == 'b10)
