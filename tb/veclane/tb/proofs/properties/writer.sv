{% import "commands.sv" as commands %}
{% import "handshake.sv" as handshake %}
{% import "lookup.sv" as lookup %}
{% import "requests.sv" as requests %}
{% set lanes, sets = range(config.lanes), range(config.cache_lines) %}
  // The writer's bursts are well formed and spare `outside`, if its requests keep the contract of
  // requests.sv. Jobs, tile data and responses are arbitrary. Places are listed from the bus back.
  {{ commands.declarations() }}
  {{ requests.declarations() }}
  {{ lookup.declarations() }}

  // What the combiner will hold when a transfer reaches it, as a bit for each set. An `open` set
  // has a line, a `hot` one has the line of `outside`, and a `bare` one has no element yet.
{% set opens = Chain("open", config.cache_lines) %}
{% set hots = Chain("hot", config.cache_lines) %}
{% set bares = Chain("bare", config.cache_lines) %}

  function automatic [SETS-1:0] only(input [SET-1:0] set, input when);
    only = when ? 1 << set : 0;
  endfunction

  // Between an offset in a line and its place in the banks.
  function automatic [OFFSET-1:0] skewed(input [OFFSET-1:0] offset, input [SET-1:0] set, input [1:0] size);
    skewed = offset ^ (set * {{ bank_bytes }} >> size << size);
  endfunction

  function automatic same_bank(input [OFFSET-1:0] a, input [OFFSET-1:0] b, input [1:0] size);
    same_bank = (a ^ b) >> size << size < {{ bank_bytes }};
  endfunction

{# Nothing enters until the tags and the strobes are cleared. #}
{% macro after_clearing(valid) %}
  `LEMMA(!(clearing && {{ valid }}))
{% endmacro %}

{% include "writer_bus.sv" %}
{% include "writer_combiner.sv" %}
{% include "writer_accesses.sv" %}

  `ASSUME(given_formed && given_aligned && given_spares)
  `GOAL(passes_jobs_on, {generator__job__valid, generator__job__payload, control__job__ready}
      == {control__job__valid, control__job__payload, generator__job__ready})
