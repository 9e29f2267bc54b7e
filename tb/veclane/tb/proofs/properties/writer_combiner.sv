{% set C = "dut.combiner." %}
{% set banks = range(config.bus_bytes // bank_bytes) %}
  // The combiner's last stages hold a beat, or a line that was read from the banks.
{% macro finished(name, p, leaves=none) %}
  {{ requests.frame(name, p ~ "valid", p, p ~ "beat", p ~ "line", p ~ "replace", leaves) }}
  {{ after_clearing(p ~ "valid") }}
  `LEMMA({{ name }}_framed && !({{ p }}valid && {{ p }}end && {{ p }}replace))
  `LEMMA(!({{ name }}_mine && {{ p }}beat && {{ p }}line == outside_line
      && {{ p }}beat_strobe[outside_offset]))
{% endmacro %}
{% set p = C ~ "evicted_" %}
  {{ finished("evicted", p) }}
  `LEMMA(!(evicted_mine && {{ p }}replace && {{ p }}old_line == outside_line
      && {{ C }}strobe[outside_offset]))

{% macro strobes(bank_words) %}
{ {% for cell in range(config.bus_bytes) | reverse %}{{ bank_words[cell // bank_bytes] }}[{{ cell % bank_bytes }}*9+8]{{ "" if loop.last else ", " }}{% endfor %} }
{%- endmacro %}
{% set p = C ~ "routed_" %}
  {{ finished("routed", p) }}
  wire [BYTES-1:0] read_strobes = {{ strobes(each(C ~ "bank%d.rd_data", banks)) }};
  `LEMMA(!(routed_mine && {{ p }}replace) || {{ p }}size == watched_size
      && !({{ C }}lines.rd_data == outside_line
      && read_strobes[skewed(outside_offset, {{ p }}set, watched_size)]))

  // A round, which `serves` some lanes. `replace` sends a set's line, and `occupied` gives it one.
{% macro round(name, valid, p, serves, leaves=none) %}
  {{ opens.link(name, leaves) }}
  {{ hots.link(name, leaves) }}
  {{ bares.link(name, leaves) }}
  wire [SETS-1:0] {{ name }}_sends = only({{ p }}set, {{ valid }} && {{ p }}replace);
  wire [SETS-1:0] {{ name }}_takes = only({{ p }}set, {{ valid }} && {{ p }}occupied);
  wire [SETS-1:0] {{ name }}_fills = 0{% for n in lanes %} | only({{ p }}sets[{{ n }}*SET+:SET], {{ valid }} && {{ serves[n] }}){% endfor %};
  assign {{ name }}_open_next = {{ name }}_open & ~{{ name }}_sends | {{ name }}_takes;
  assign {{ name }}_hot_next = {{ name }}_hot & ~{{ name }}_sends | ({{ p }}line == outside_line
      ? {{ name }}_takes : 0);
  assign {{ name }}_bare_next = ({{ name }}_bare | {{ name }}_takes) & ~{{ name }}_fills;
  {{ requests.frame(name, valid, p, p ~ "beat", p ~ "line", p ~ "replace", leaves) }}
  {{ after_clearing(valid) }}
  `LEMMA({{ name }}_framed && (!{{ name }}_mine || {{ p }}size == watched_size))
  `LEMMA(({{ name }}_sends & (~{{ name }}_open | {{ name }}_bare)) == 0)
  `LEMMA(({{ name }}_takes & {{ name }}_open & ~{{ name }}_sends) == 0)
  `LEMMA(({{ name }}_fills & ~{{ name }}_open_next) == 0
      && ({{ name }}_sends == 0 || ({{ name }}_fills & ~{{ name }}_sends) == 0))
  `LEMMA(!({{ valid }} && {{ p }}end) || {{ name }}_open == 0 && {{ name }}_takes == 0)
{% endmacro %}

{% set p = C ~ "aimed_" %}
  {{ round("aimed", p ~ "valid", p, each(p ~ "covers%d != 0", lanes), p ~ "valid && " ~ C ~ "advance") }}
  `LEMMA(!(aimed_mine && {{ p }}beat && {{ p }}line == outside_line
      && {{ p }}beat_strobe[outside_offset]))
{% for n in lanes %}
{% set set = "%ssets[%d*SET+:SET]" % (p, n) %}
  `LEMMA(!(aimed_mine && aimed_hot_next[{{ set }}]
      && {{ p }}covers{{ n }}[skewed(outside_offset, {{ set }}, watched_size)]))
{% for k in range(n) %}
{% for bank in banks %}
{% set bytes = "[%d+:%d]" % (bank * bank_bytes, bank_bytes) %}
  `LEMMA(!({{ p }}valid && {{ p }}covers{{ n }}{{ bytes }} && {{ p }}covers{{ k }}{{ bytes }})
      || {{ set }} == {{ p }}sets[{{ k }}*SET+:SET])
{% endfor %}
{% endfor %}
{% endfor %}

  // The RAMs, with the write of the routed stage, which repeats while that stage stalls.
{% set p = C ~ "routed_" %}
  `LEMMA({{ C }}initializer.busy == clearing && (!clearing || {{ C }}initializer.row == dut.lookup.tags.epoch))
  `LEMMA(((aimed_hot | aimed_bare) & ~aimed_open) == 0 && !(clearing && aimed_open))
  wire [SETS-1:0] being_written;
{% for set in sets %}
  wire [BYTES-1:0] stored{{ set }} = {{ strobes(each("%sbank%%d.rows.mem[%d]" % (C, set), banks)) }};
  wire [BYTES-1:0] strobes{{ set }}, enabled{{ set }};
{% for bank in banks %}
{% set bytes = "[%d+:%d]" % (bank * bank_bytes, bank_bytes) %}
  assign enabled{{ set }}{{ bytes }} = !{{ p }}valid || {{ p }}rows{{ bank }} != {{ set }} ? 0
      : {{ p }}replace ? -1 : {{ p }}strobe{{ bytes }};
{% endfor %}
  assign strobes{{ set }} = stored{{ set }} & ~enabled{{ set }} | {{ p }}strobe & enabled{{ set }};
  wire taking{{ set }} = {{ p }}valid && {{ p }}occupied && {{ p }}set == {{ set }};
  wire [LINE-1:0] line{{ set }} = taking{{ set }} ? {{ p }}line : {{ C }}lines.rows.mem[{{ set }}];
  assign being_written[{{ set }}] = enabled{{ set }} != 0 || taking{{ set }};
  `LEMMA(aimed_open[{{ set }}] || strobes{{ set }} == 0 || clearing
      && {{ C }}initializer.row <= {{ set }})
  `LEMMA(!aimed_open[{{ set }}] || aimed_hot[{{ set }}] == (line{{ set }} == outside_line))
  `LEMMA(!(aimed_turn == watched && aimed_hot[{{ set }}]
      && strobes{{ set }}[skewed(outside_offset, {{ set }}, watched_size)]))
{% endfor %}
  `LEMMA((aimed_sends & being_written) == 0)

  // The hazard_bubble, which keeps that so.
{% set p = "last_" %}
  {{ fields("last", "dut.hazard_bubble.last", layouts.loaded_access) }}
  wire spacing = dut.hazard_bubble.o__valid || dut.hazard_bubble.in_bubble;
  `LEMMA(!(dut.hazard_bubble.o__valid && dut.hazard_bubble.in_bubble))
  {{ round("spaced", "spacing", p, each(p ~ "served[%d]", lanes), commands.fires("dut.hazard_bubble")) }}
  `LEMMA({{ requests.beat_spares("spaced", p) }})
  `LEMMA(!dut.hazard_bubble.o__valid || (spaced_sends & aimed_fills) == 0)
  `LEMMA(spacing || (aimed_fills & ~(0{% for n in lanes %} | only(last_sets[{{ n }}*SET+:SET], last_served[{{ n }}]){% endfor %})) == 0)
{% for n in lanes %}
{% set set, place = "last_sets[%d*SET+:SET]" % n, "last_offsets[%d*OFFSET+:OFFSET]" % n %}
  `LEMMA(!(spacing && last_served[{{ n }}]) || aligned({{ place }}, last_size)
      && !(spaced_mine && spaced_hot_next[{{ set }}]
      && covers(skewed({{ place }}, {{ set }}, last_size), last_size)))
{% for k in range(n) %}
  `LEMMA(!(spacing && last_served[{{ n }}] && last_served[{{ k }}]
      && same_bank({{ place }}, last_offsets[{{ k }}*OFFSET+:OFFSET], last_size))
      || {{ set }} == last_sets[{{ k }}*SET+:SET])
{% endfor %}
{% endfor %}
