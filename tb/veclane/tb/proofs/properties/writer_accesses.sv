  // An access. `replace` gives a set a new line, and `occupied` says that it had one.
{% macro access(name, valid, p, leaves=none, served=none, replace=none, offsets=none) %}
{% set served, replace = served or p ~ "served", replace or p ~ "replace" %}
  {{ opens.link(name, leaves) }}
  {{ hots.link(name, leaves) }}
  wire [SETS-1:0] {{ name }}_takes = only({{ p }}set, {{ valid }} && {{ replace }});
  assign {{ name }}_open_next = {{ valid }} && {{ p }}end ? 0 : {{ name }}_open | {{ name }}_takes;
  assign {{ name }}_hot_next = {{ valid }} && {{ p }}end ? 0
      : {{ name }}_hot & ~{{ name }}_takes | ({{ p }}line == outside_line ? {{ name }}_takes : 0);
  {{ requests.frame(name, valid, p, p ~ "beat", p ~ "line", "%s || %s != 0 || %send" % (replace, served, p), leaves) }}
  {{ after_clearing(valid) }}
  `LEMMA({{ name }}_framed && {{ requests.beat_spares(name, p) }})
  `LEMMA(!({{ valid }} && {{ p }}end) || !{{ replace }} && {{ served }} == 0)
  `LEMMA(!({{ valid }} && {{ replace }}) || {{ p }}occupied == {{ name }}_open[{{ p }}set]
      && {{ p }}fresh != 0 && ({{ p }}fresh & ~{{ served }}) == 0)
{% for n in lanes %}
{% set set = "%ssets[%d*SET+:SET]" % (p, n) %}
{% set offset = "skewed(%s, %s, %ssize)" % (offsets[n], set, p) if offsets else "%soffsets[%d*OFFSET+:OFFSET]" % (p, n) %}
  `LEMMA(!({{ valid }} && {{ replace }} && {{ p }}fresh[{{ n }}]) || {{ set }} == {{ p }}set)
  `LEMMA(!({{ valid }} && {{ served }}[{{ n }}]) || {{ name }}_open_next[{{ set }}]
      && aligned({{ offset }}, {{ p }}size)
      && !({{ name }}_mine && {{ name }}_hot_next[{{ set }}] && covers({{ offset }}, {{ p }}size)))
{% endfor %}
{% endmacro %}

  // The scheduler's access is part of the way through its rounds.
{% set R = "dut.bank_scheduler." %}
{% set p = R ~ "related_" %}
  {{ access("current", p ~ "valid", p, served=R ~ "pending", replace=R ~ "opening", offsets=each(p ~ "offsets%d", lanes)) }}
{% for n in lanes %}
{% for k in lanes %}
  `LEMMA(!{{ p }}valid || {{ p }}same_bank{{ n }}[{{ k }}]
      == same_bank({{ p }}offsets{{ n }}, {{ p }}offsets{{ k }}, {{ p }}size)
      && {{ p }}clashes{{ n }}[{{ k }}]
      == ({{ p }}same_bank{{ n }}[{{ k }}]
      && {{ p }}sets[{{ n }}*SET+:SET] != {{ p }}sets[{{ k }}*SET+:SET]))
{% endfor %}
{% endfor %}
  `LEMMA((spaced_bare_next & ~(0{% for n in lanes %}
      | only({{ p }}sets[{{ n }}*SET+:SET], {{ p }}valid && !{{ R }}opening
      && {{ R }}pending[{{ n }}]){% endfor %})) == 0)

  // Its queue lists each open set once.
{% set Q = R ~ "open_sets" %}
  {{ commands.queue_rows("open_sets", Q, depth_of(Q ~ ".ram")) }}
{% for set in sets %}
  `LEMMA(current_open[{{ set }}]
      == 0 + ({{ Q }}.o__valid && {{ Q }}.o__payload
      == {{ set }}){% for row in range(depth_of(Q ~ ".ram")) %}
      + (open_sets_used[{{ row }}] && {{ Q }}.ram.rows.mem[{{ row }}] == {{ set }}){% endfor %})
{% endfor %}

{% set p = R ~ "skewed_" %}
  {{ access("skewing", p ~ "valid", p, p ~ "valid && " ~ R ~ "advance", offsets=each(p ~ "offsets%d", lanes)) }}
{% set U = "dut.unpacker." %}
  {{ access("rotated", U ~ "rotated_valid", U ~ "rotated_", commands.fires("dut.unpacker")) }}
  {{ access("framed", U ~ "framed_valid", U ~ "framed_") }}
  {{ access("located", U ~ "placed_valid", U ~ "placed_", U ~ "placed_valid && " ~ U ~ "located__ready") }}
{% call(name, valid, p, leaves) commands.skid("planned", "dut.access_skid", layouts.access) %}
  {{ access(name, valid, p, leaves) }}
{% endcall %}
  {{ fields("access", "dut.lookup.o__payload", layouts.access) }}
  {{ access("access", "dut.lookup.o__valid", "access_", commands.fires("dut.lookup")) }}

  // The look-up. A command's end is the newest request in it.
{% set L, T = "dut.lookup.", "dut.lookup.tags." %}
{% call(name) lookup.stages() %}
  {{ after_clearing(L ~ name ~ "_valid") }}
  `LEMMA({{ name }}_aligned && {{ name }}_spares)
{% endcall %}
  `LEMMA(!({{ L }}related_valid && {{ L }}related_end
      && ({{ L }}looked_valid || {{ L }}keyed_valid)))
  `LEMMA(!({{ L }}looked_valid && {{ L }}looked_end && {{ L }}keyed_valid))
  `LEMMA({{ L }}expiring == (0{% for name in ("related", "looked", "keyed") %}
      || {{ L }}{{ name }}_valid && {{ L }}{{ name }}_end{% endfor %}))

  // The tags say what the combiner will hold after every access so far.
  wire [SETS-1:0] open = access_open_next, hot = access_hot_next;
  wire [LINE-1:0] outside_key = hashed(outside_line);

  // Whether it is safe to take a key for present.
  function automatic is_present(input [LINE-1:0] key, input [SETS-1:0] open, input [SETS-1:0] hot,
                                input [LINE-1:0] outside_key);
    is_present = open[key[SET-1:0]] && (!hot[key[SET-1:0]] || key == outside_key);
  endfunction

{% for n in lanes %}
{% set key = L ~ "related_keys%d" % n %}
  `LEMMA(!unserved[{{ n }}] || {{ L }}occupied[{{ n }}] == open[{{ key }}[SET-1:0]])
  `LEMMA(!{{ L }}hitting[{{ n }}] || is_present({{ key }}, open, hot, outside_key))
{% set key = L ~ "looked_keys%d" % n %}
  `LEMMA(!({{ L }}looked_valid && {{ L }}looked_live[{{ n }}])
      || {{ T }}known{{ n }}[1] == open[{{ key }}[SET-1:0]]
      && (!{{ T }}known{{ n }}[0] || is_present({{ key }}, open, hot, outside_key)))
{% for set in sets %}
{% set entry = "entry%d_%d_" % (n, set) %}
  wire {{ entry }}used;
  wire [SET-1:0] {{ entry }}epoch, {{ entry }}set = {{ set }};
  wire [LINE-SET-1:0] {{ entry }}tag;
  assign { {{ entry }}used, {{ entry }}epoch, {{ entry }}tag } = {{ T }}copy{{ n }}.rows.mem[{{ set }}];
  `LEMMA(clearing ? !open[{{ set }}] && !({{ entry }}used && {{ set }} < {{ T }}epoch)
      : open[{{ set }}] == ({{ entry }}used && {{ entry }}epoch == {{ T }}epoch))
  `LEMMA(!hot[{{ set }}] || { {{ entry }}tag, {{ entry }}set } == outside_key)
  // An old tag is erased before its epoch comes round again.
  `LEMMA(clearing || !{{ entry }}used || {{ entry }}epoch == {{ T }}epoch
      || {{ entry }}set - {{ T }}epoch < {{ entry }}epoch - {{ T }}epoch)
{% endfor %}
{% endfor %}
