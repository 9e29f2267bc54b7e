{% import "commands.sv" as commands %}
{% import "handshake.sv" as handshake %}
{% import "lookup.sv" as lookup %}
{% import "pieces.sv" as pieces %}
  // No read burst crosses 4 KiB, if the pieces keep the contract of pieces.sv.
  {{ commands.declarations() }}
  {{ pieces.declarations() }}
  {{ lookup.declarations() }}

{% call(name, valid, p, leaves) commands.skid("requests", "dut.requests", layouts.request) %}
  `LEMMA(!{{ valid }} || fits_page({{ p }}address, {{ p }}len))
{% endcall %}
  {{ fields("ar", "axi__ar__payload", layouts.request) }}
  `GOAL(ar_stays_in_its_page, !axi__ar__valid || fits_page(ar_address, ar_len))
  {{ handshake.sender("ar", "axi__ar__valid", "axi__ar__ready", "axi__ar__payload") }}

{% call(name, valid, p, leaves) commands.skid("planned", "dut.planned", layouts.step) %}
  {{ lookup.framed_step(name, valid, p, leaves) }}
{% endcall %}
  {{ fields("step", "dut.lookup.o__payload", layouts.step) }}
  {{ lookup.framed_step("step", "dut.lookup.o__valid", "step_", commands.fires("dut.lookup")) }}
{% call(name) lookup.stages() %}{% endcall %}
  `ASSUME(given_formed)

  `COVER(burst_reaches_the_end_of_a_page, axi__ar__valid && ar_len != 0
      && &(ar_address[PAGE-1:OFFSET] + ar_len))
