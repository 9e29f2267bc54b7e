{% import "commands.sv" as commands %}
{% import "jobs.sv" as jobs %}
{% import "requests.sv" as requests %}
{% set request, job = "clients__0__request__", "clients__0__job__" %}
{% set lanes = range(config.lanes) %}
  // The address generator keeps the contract of requests.sv, if its jobs keep that of jobs.sv.
  // The indices are arbitrary. Places are listed from the output back to the input.
  {{ commands.declarations() }}
  {{ requests.declarations() }}

  (* anyconst *) wire [ADDRESS-1:0] watched_start, watched_end;
  `ASSUME(outside < watched_start || outside >= watched_end)

{% macro excludes(p) %}
({{ p }}allocation_start == watched_start && {{ p }}allocation_end == watched_end)
{%- endmacro %}
{% macro rules_hold(p) %}
({{ p }}size == watched_size && {{ jobs.whole_rules(p) }} && {{ excludes(p) }})
{%- endmacro %}

{% call(name, valid, p, leaves) commands.skid("requests", "dut.requests", layouts.request) %}
  {{ requests.request(name, valid, p, leaves) }}
  `LEMMA({{ name }}_formed && {{ name }}_spares && ({{ name }}_aligned || !{{ name }}_mine))
{% endcall %}
  `GOAL(bursts_are_framed, requests_held_formed)
  `GOAL(elements_are_aligned, requests_held_aligned || !requests_held_mine)
  `GOAL(stays_inside, requests_held_spares)

{% include "generator_lanes.sv" %}
{% include "generator_walk.sv" %}

  // A job enters the walk and the queue of rules together.
  {{ commands.place("job", job ~ "valid", 1, job ~ "valid && " ~ job ~ "ready") }}
  {{ jobs.job("job", job ~ "payload") }}
  `LEMMA(!dut.has_room || !dut.rows.walk__valid && !(&dut.rules.full))
  `ASSUME(!(job_mine && {{ job }}ready) || job_sound && {{ rules_hold("job_rules_") }})

  wire gives = requests_held_mine && {{ request }}ready;
  `COVER(ends_a_burst, gives && requests_held_beat && requests_held_in_burst_last
      && !requests_held_in_burst_first)
  `COVER(keeps_one_element_and_refuses_one, gives && requests_held_live == 1 && failing
      && watched == 1)
  `COVER(reports_the_fault, gives && requests_held_end && requests_held_fault)
