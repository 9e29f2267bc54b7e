{#
  The contract between an address generator and its unit, and the rules for bursts.
  The generator's proof asserts it, and the reader's and the writer's assume it.
#}
{% import "commands.sv" as commands %}

{# Of a burst that has begun: the next beat's line, and the beats that are still due. #}
{% set bursts = Chain("due", layouts.line_bits + LEN_BITS) %}

{% macro declarations() %}
  localparam LEN = {{ LEN_BITS }}, PAGE = $clog2(4096);

  function automatic in_page(input [LINE-1:0] line, input [LEN-1:0] len);
    in_page = line[PAGE-OFFSET-1:0] + len < 1 << PAGE - OFFSET;
  endfunction

  function automatic fits_page(input [ADDRESS-1:0] address, input [LEN-1:0] len);
    fits_page = address[OFFSET-1:0] == 0 && in_page(address >> OFFSET, len);
  endfunction

  // Whether a beat may come next. `len` counts the beats after it.
  function automatic follows(input [LINE+LEN-1:0] due, input [LINE-1:0] line, input first,
                             input last, input [LEN-1:0] len);
    follows = in_page(line, len) && last == (len == 0)
        && (first ? due == 0 : line == due[LEN+:LINE] && len + 1 == due[LEN-1:0]);
  endfunction

  function automatic spans(input [OFFSET-1:0] offset, input [OFFSET:0] bytes);
    spans = offset <= outside_offset && outside_offset - offset < bytes;
  endfunction
{% endmacro %}

{#
  A place that holds a `beat` of a burst, or else lies between bursts. If it `may_ask` for a line
  of its own, it describes a burst of one beat. `NAME_framed` says that all this is so.
#}
{% macro frame(name, valid, p, beat, line, may_ask, leaves=none) %}
{% set b = name ~ "_in_burst_" %}
  {{ commands.place(name, valid, p ~ "end", leaves) }}
  {{ bursts.link(name, leaves) }}
  {{ fields(name ~ "_in_burst", p ~ "burst", layouts.burst) }}
  wire [LINE-1:0] {{ name }}_at = {{ line }}, {{ name }}_after = {{ name }}_at + 1'b1;
  assign {{ name }}_due_next = !({{ valid }} && {{ beat }}) ? {{ name }}_due
      : {{ b }}last ? 0 : { {{ name }}_after, {{ b }}len };
  wire {{ name }}_framed = !{{ valid }} || ({{ beat }}
      ? !{{ p }}end && !({{ may_ask }})
      && follows({{ name }}_due, {{ name }}_at, {{ b }}first, {{ b }}last, {{ b }}len)
      : {{ name }}_due == 0 && (!({{ may_ask }}) || {{ b }}first && {{ b }}last
      && {{ b }}len == 0));
{% endmacro %}

{# The watched command keeps to one size, and its beats spare `outside`. Follows `frame`. #}
{% macro beat_spares(name, p) %}
(!{{ name }}_mine || {{ p }}size == watched_size
      && !({{ p }}beat && {{ name }}_at == outside_line && spans({{ p }}offset, {{ p }}bytes)))
{%- endmacro %}

{# Defines `NAME_formed`, `NAME_aligned` and `NAME_spares`, for a request whose lanes have `addresses`. #}
{% macro request(name, valid, p, leaves=none, live=none, addresses=none) %}
{% set lanes, live = range(config.lanes), live or p ~ "live" %}
{% for n in lanes %}
  wire [ADDRESS-1:0] {{ name }}_lane{{ n }} = {{ addresses[n] if addresses else "%saddress >> %d * ADDRESS" % (p, n) }};
{% endfor %}
  {{ frame(name, valid, p, p ~ "beat", name ~ "_lane0 >> OFFSET", "%s != 0 || %send" % (live, p), leaves) }}
  wire {{ name }}_formed = {{ name }}_framed && !({{ valid }} && {{ p }}end && {{ live }} != 0);
  wire {{ name }}_aligned = !{{ valid }} || !(0
{% for n in lanes %}
      || {{ live }}[{{ n }}] && !aligned({{ name }}_lane{{ n }}, {{ p }}size)
{% endfor %});
  wire {{ name }}_spares = {{ beat_spares(name, p) }}
{% for n in lanes %}
      && !({{ name }}_mine && {{ live }}[{{ n }}]
      && {{ name }}_lane{{ n }} >> {{ p }}size == outside >> {{ p }}size)
{% endfor %};
{% endmacro %}

{# The request at a unit's port, as `given`. #}
{% macro given() %}
{% set port = "generator__request__" %}
  {{ fields("given", port ~ "payload", layouts.request) }}
  {{ request("given", port ~ "valid", "given_", "%svalid && %sready" % (port, port)) }}
{% endmacro %}
