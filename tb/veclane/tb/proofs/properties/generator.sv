{% import "commands.sv" as commands %}
{% import "jobs.sv" as jobs %}
{% import "requests.sv" as requests %}
{% set job = "dut.job__" if shared else "clients__0__job__" %}
{% set lanes = range(config.lanes) %}
  // The address generator keeps the contract of requests.sv, if its jobs keep that of jobs.sv.
  // The indices are arbitrary. Places are listed from the output back to the input.
  {{ commands.declarations() }}
  {{ requests.declarations() }}

  (* anyconst *) wire [ADDRESS-1:0] watched_start, watched_end;
  `ASSUME(excludes(watched_start, watched_end))

{% macro is_watched(p) %}
({{ p }}allocation_start == watched_start && {{ p }}allocation_end == watched_end)
{%- endmacro %}
{% macro rules_hold(p) %}
({{ p }}size == watched_size && {{ jobs.whole_rules(p) }} && {{ is_watched(p) }})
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

{% if shared %}
  // Each client is given the requests of its own jobs, whole and in order.
  (* anyconst *) wire watched_owner;
  {{ commands.turns.restart("requests_held_turn") }}
{% call(name, held) commands.slices("owner", "dut.owners", 2 * config.commands_in_flight) %}
  `LEMMA(!{{ name }}_mine || {{ held }} == watched_owner)
{% endcall %}
  `LEMMA(job_turn == owner0_turn_next && !(dut.has_room && &dut.owners.full))
  `ASSUME(!(clients__0__job__valid && clients__1__job__valid))
  `ASSUME(!job_mine || clients__1__job__valid == watched_owner)
{% for n in (0, 1) %}
{% set client = "clients__%d__" % n %}
  `GOAL(client{{ n }}_gives_its_job, !{{ client }}job__valid || {{ job }}valid
      && { {{ client }}job__ready, {{ client }}job__payload } == { {{ job }}ready, {{ job }}payload })
  `GOAL(client{{ n }}_gets_only_its_own, !requests_held_mine || watched_owner == {{ n }}
      || !{{ client }}request__valid)
  `GOAL(client{{ n }}_gets_all_its_own, !requests_held_mine || watched_owner != {{ n }}
      || ({{ client }}request__valid && {{ client }}request__ready) == dut.requests.o__ready)
  `GOAL(client{{ n }}_gets_the_request, !{{ client }}request__valid
      || dut.requests.o__valid && {{ client }}request__payload == dut.requests.held)
{% endfor %}
  `COVER(serves_the_second_client, requests_held_mine && clients__1__request__valid)
{% endif %}

  wire gives = requests_held_mine && dut.requests.o__ready;
  `COVER(ends_a_burst, gives && requests_held_beat && requests_held_in_burst_last
      && !requests_held_in_burst_first)
  `COVER(keeps_one_element_and_refuses_one, gives && requests_held_live == 1 && failing
      && watched == 1)
  `COVER(reports_the_fault, gives && requests_held_end && requests_held_fault)
