  // Two observers see only the bus. One notes the address of an arbitrary burst, and the other an
  // arbitrary beat of that burst, in whichever order they come. Each stops counting at that burst.
  (* anyconst *) wire [TURN-1:0] burst;
  (* anyconst *) wire [LEN-1:0] beat;
  localparam BYTES = 1 << OFFSET;

{% set noted_address = Struct({"turn": TURN, "done": 1, "address": config.address_bits, "len": LEN_BITS}) %}
{% set noted_beat = Struct({"turn": TURN, "done": 1, "index": LEN_BITS, "found": 1, "last": 1, "strobe": config.bus_bytes}) %}
{% set addresses = Chain("aw", noted_address.size, 1) %}
{% set beats = Chain("w", noted_beat.size, 1) %}
{% call(name, valid, p, leaves) commands.skid("aw_skid", "dut.master.aw_skid", layouts.axi_address) %}
{% set seen = name ~ "_aw_" %}
  {{ addresses.link(name, leaves and "axi__aw__valid && axi__aw__ready") }}
  {{ fields(name ~ "_aw", name ~ "_aw", noted_address) }}
  assign {{ seen }}next = !{{ valid }} || {{ seen }}done ? {{ name }}_aw
      : { {{ p }}len, {{ p }}address, {{ seen }}turn
      == burst, count({{ seen }}turn, {{ seen }}turn != burst) };
  `LEMMA(!{{ valid }} || fits_page({{ p }}address, {{ p }}len))
{% endcall %}
{% call(name, valid, p, leaves) commands.skid("beats", "dut.master.beats", layouts.bus_beat) %}
{% set seen = name ~ "_w_" %}
  {{ beats.link(name, leaves and "axi__w__valid && axi__w__ready") }}
  {{ fields(name ~ "_w", name ~ "_w", noted_beat) }}
  wire {{ name }}_in_burst = {{ seen }}turn == burst;
  wire {{ name }}_is_it = {{ name }}_in_burst && {{ seen }}index == beat && !{{ seen }}found;
  wire [LEN-1:0] {{ name }}_next_index = {{ p }}last ? 0 : {{ seen }}index + 1'b1;
  assign {{ seen }}next = !{{ valid }} || {{ seen }}done ? {{ name }}_w : {
      {{ name }}_is_it ? { {{ p }}strobe, {{ p }}last, 1'b1 } : { {{ seen }}strobe, {{ seen }}last, {{ seen }}found },
      {{ name }}_next_index, {{ name }}_in_burst && {{ p }}last, count({{ seen }}turn, {{ p }}last && !{{ name }}_in_burst) };
{% endcall %}
  `GOAL(observers_see_the_bus, axi__aw__payload == dut.master.aw_skid.held
      && axi__aw__valid == dut.master.aw_skid.o__valid
      && axi__w__payload == dut.master.beats.held && axi__w__valid == dut.master.beats.o__valid)

  // A command's bursts are those that enter the master before its end does.
  reg burst_is_mine;
{% macro last_is_right(aw, w) %}
({{ w }}last == (beat == {{ aw }}len) && beat <= {{ aw }}len)
{%- endmacro %}
{% macro spares(aw, w) %}
!(burst_is_mine && {{ aw }}address[OFFSET+:LINE] + beat == outside_line
      && {{ w }}strobe[outside_offset])
{%- endmacro %}
  wire noted = aw_skid_held_aw_done && beats_held_w_found;
  `GOAL(wlast_matches_awlen, !noted || {{ last_is_right("aw_skid_held_aw_", "beats_held_w_") }})
  `GOAL(stays_inside, !noted || {{ spares("aw_skid_held_aw_", "beats_held_w_") }})
  `GOAL(aw_stays_in_its_page, !axi__aw__valid
      || fits_page(aw_skid_held_address, aw_skid_held_len))
  {{ handshake.sender("aw", "axi__aw__valid", "axi__aw__ready", "axi__aw__payload") }}
  {{ handshake.sender("w", "axi__w__valid", "axi__w__ready", "axi__w__payload") }}

  wire writes_beside = noted && burst_is_mine && beats_held_w_last && beats_held_w_strobe != 0
      && aw_skid_held_aw_address[OFFSET+:LINE] + beat == outside_line;
  `COVER(burst_ends_beside_the_byte, writes_beside && beat != 0)
  `COVER(command_completes, writes_beside && control__done)

  // The beats that enter the master.
{% set p = "dut.guard.checked_" if guarded else "dut.combiner.merged_" %}
  wire sending = {{ p }}valid && {{ 1 if guarded else p ~ "sends" }};
  wire [BYTES-1:0] sent_strobe = {{ "dut.guard.refused" if guarded else 0 }} ? 0 : {{ p }}strobe;
  {{ requests.frame("sent", "sending", p, "!%send" % p, p ~ "line", 0,
      "sending && dut.%s.advance" % ("guard" if guarded else "combiner")) }}
  `LEMMA(sent_framed)
  `LEMMA(!(sent_mine && !{{ p }}end && sent_at == outside_line && sent_strobe[outside_offset]))

  // What the observers will have noted once the bus has taken all that was sent.
  {{ fields("asked", addresses.last, noted_address) }}
  {{ fields("wrote", beats.last, noted_beat) }}
  always @(posedge clk) if (!asked_done) burst_is_mine <= sent_mine;
  wire [LEN-1:0] left = sent_due[LEN-1:0];
  wire midway = left != 0, in_burst = wrote_turn == burst;
  `LEMMA(asked_done == (wrote_done || in_burst && midway))
  `LEMMA(asked_done || asked_turn == count(wrote_turn, midway))
  `LEMMA(wrote_done || (wrote_index != 0) == midway && wrote_index + left <= 1 << LEN)
  `LEMMA(wrote_done || !asked_done || burst_is_mine == (sent_turn == watched)
      && asked_address[OFFSET+:LINE] + wrote_index == sent_due[LEN+:LINE]
      && asked_len + 1 == wrote_index + left)
  `LEMMA(!wrote_found || asked_done && {{ last_is_right("asked_", "wrote_") }}
      && {{ spares("asked_", "wrote_") }})
