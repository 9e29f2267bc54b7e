{% import "commands.sv" as commands %}
{% import "handshake.sv" as handshake %}
{% import "requests.sv" as requests %}
  // No read burst crosses 4 KiB, if the requests keep the contract of requests.sv and no read of the
  // writer or the ring does. Jobs, tags and data are arbitrary. Places are listed from the bus back.
  {{ commands.declarations() }}
  {{ requests.declarations() }}

  {{ fields("ar", "axi__ar__payload", layouts.axi_address) }}
  `GOAL(ar_stays_in_its_page, !axi__ar__valid || fits_page(ar_address, ar_len))
  {{ handshake.sender("ar", "axi__ar__valid", "axi__ar__ready", "axi__ar__payload") }}
  `COVER(burst_reaches_the_end_of_a_page, axi__ar__valid && ar_len != 0
      && &(ar_address[PAGE-1:OFFSET] + ar_len))

{% for name, path in [("ar_skid", "dut.master.ar_skid"), ("loading", "dut.loader.requests")] %}
{% call(name, valid, p, leaves) commands.skid(name, path, layouts.axi_address) %}
  `LEMMA(!{{ valid }} || fits_page({{ p }}address, {{ p }}len))
{% endcall %}
{% endfor %}
{% for port in ("fills", "fetches") %}
  {{ fields(port, port ~ "__ar__payload", layouts.axi_address) }}
  `ASSUME(!{{ port }}__ar__valid || fits_page({{ port }}_address, {{ port }}_len))
{% endfor %}

  // Through the cache. What is not a beat of a burst asks for one line at most.
{% macro place(name, valid, p, line, may_ask) %}
  {{ fields(name ~ "_in_burst", p ~ "burst", layouts.burst) }}
  `LEMMA(!{{ valid }} || ({{ p }}beat ? in_page({{ line }}, {{ name }}_in_burst_len)
      : {{ may_ask }} == 0 || {{ name }}_in_burst_len == 0))
{% endmacro %}
{% call(name, valid, p, leaves) commands.skid("planned", "dut.access_skid", layouts.access) %}
  {{ place(name, valid, p, p ~ "line", p ~ "replace") }}
{% endcall %}
  {{ fields("access", "dut.lookup.o__payload", layouts.access) }}
  {{ place("access", "dut.lookup.o__valid", "access_", "access_line", "access_replace") }}

  // A key's line.
  localparam SET = $clog2({{ config.cache_lines }});
  function automatic [LINE-1:0] line_of(input [LINE-1:0] key);
    integer n;
    begin
      line_of = key;
      for (n = SET; n < LINE; n = n + 1) line_of[n%SET] = line_of[n%SET] ^ key[n];
    end
  endfunction

{% set L = "dut.lookup." %}
  wire [{{ config.lanes - 1 }}:0] unserved = {{ L }}missing | {{ L }}hitting;
{% for name, live in [("related", "unserved"), ("looked", L ~ "looked_live"), ("keyed", L ~ "keyed_live")] %}
{% set p = L ~ name ~ "_" %}
  {{ place(name, p ~ "valid", p, "line_of(%skeys0)" % p, live) }}
{% endfor %}

  {{ requests.given() }}
  `ASSUME(given_formed)
