{% import "commands.sv" as commands %}
{% import "handshake.sv" as handshake %}
{% import "lookup.sv" as lookup %}
{% import "requests.sv" as requests %}
  // No read burst crosses 4 KiB, if the requests keep the contract of requests.sv.
  {{ commands.declarations() }}
  {{ requests.declarations() }}
  {{ lookup.declarations() }}

{% call(name, valid, p, leaves) commands.skid("ar_skid", "dut.ar_skid", layouts.axi_address) %}
  `LEMMA(!{{ valid }} || fits_page({{ p }}address, {{ p }}len))
{% endcall %}
  {{ fields("ar", "axi__ar__payload", layouts.axi_address) }}
  `GOAL(ar_stays_in_its_page, !axi__ar__valid || fits_page(ar_address, ar_len))
  {{ handshake.sender("ar", "axi__ar__valid", "axi__ar__ready", "axi__ar__payload") }}

{% call(name, valid, p, leaves) commands.skid("planned", "dut.access_skid", layouts.access) %}
  {{ lookup.framed_access(name, valid, p, leaves) }}
{% endcall %}
  {{ fields("access", "dut.lookup.o__payload", layouts.access) }}
  {{ lookup.framed_access("access", "dut.lookup.o__valid", "access_", commands.fires("dut.lookup")) }}
{% call(name) lookup.stages() %}{% endcall %}
  `ASSUME(given_formed)

  `COVER(burst_reaches_the_end_of_a_page, axi__ar__valid && ar_len != 0
      && &(ar_address[PAGE-1:OFFSET] + ar_len))
