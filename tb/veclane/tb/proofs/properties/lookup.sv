{# From a unit's requests to its accesses, as the reader and the writer both do it. #}
{% import "commands.sv" as commands %}
{% import "requests.sv" as requests %}

{% set L = "dut.lookup." %}

{% macro declarations() %}
  localparam SET = $clog2({{ config.cache_lines }}), SETS = 1 << SET;

  // A line's key, or a key's line.
  function automatic [LINE-1:0] hashed(input [LINE-1:0] line);
    integer n;
    begin
      hashed = line;
      for (n = SET; n < LINE; n = n + 1) hashed[n%SET] = hashed[n%SET] ^ line[n];
    end
  endfunction
{% endmacro %}

{% macro framed_access(name, valid, p, leaves=none) %}
  {{ requests.frame(name, valid, p, p ~ "beat", p ~ "line", "%sreplace || %send" % (p, p), leaves) }}
  `LEMMA({{ name }}_framed)
{% endmacro %}

{# The look-up's stages hold requests, with keys for lines. Calls back with each one's name. #}
{% macro stages() %}
  wire [{{ config.lanes - 1 }}:0] unserved = {{ L }}missing | {{ L }}hitting;
  `LEMMA({{ L }}related_valid || unserved == 0)
  `LEMMA(({{ L }}missing & {{ L }}hitting) == 0)
{% for n in range(config.lanes) %}
{% for k in range(config.lanes) %}
{% set a, b = "%srelated_keys%d" % (L, n), "%srelated_keys%d" % (L, k) %}
  `LEMMA(!{{ L }}related_valid || {{ L }}related_same_set{{ n }}[{{ k }}]
      == ({{ a }}[SET-1:0] == {{ b }}[SET-1:0])
      && {{ L }}related_same_tag{{ n }}[{{ k }}] == ({{ a }} >> SET == {{ b }} >> SET))
{% endfor %}
{% endfor %}
{% for name, live in [("related", "unserved"), ("looked", L ~ "looked_live"), ("keyed", L ~ "keyed_live")] %}
{% set p = L ~ name ~ "_" %}
{% set addresses = [] %}
{% for n in range(config.lanes) %}
{% set _ = addresses.append("{hashed(%skeys%d), %soffsets%d}" % (p, n, p, n)) %}
{% endfor %}
  {{ requests.request(name, p ~ "valid", p, live=live, addresses=addresses) }}
  `LEMMA({{ name }}_formed)
  {{ caller(name) }}
{% endfor %}
  {{ fields("given", "generator__request__payload", layouts.request) }}
  {{ requests.request("given", "generator__request__valid", "given_", "generator__request__valid && generator__request__ready") }}
{% endmacro %}
