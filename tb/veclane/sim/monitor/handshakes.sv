  // The rules that hold on every channel: 'known', 'stable', 'reset' and 'waits'.

{% set most_bits = {"data": "8*BUS_BYTES", "strb": "BUS_BYTES"} %}
{% for channel, payload in channels.items() %}
  reg {{ channel }}_stalled = 0;
{% for name in payload %}
  reg [{{ most_bits.get(name, 64) }}-1:0] {{ channel + name }}_held = 0;
{% endfor %}
{% endfor %}

  task reset_handshakes;
{% for channel in channels %}
    {{ channel }}_stalled = 0;
{% endfor %}
  endtask

  // A byte without its strobe is no part of the payload.
  function [8*BUS_BYTES-1:0] strobed(input [8*BUS_BYTES-1:0] data);
    strobed = data;
    for (int n = 0; n < BUS_BYTES; n++) if (!veclane.m_axi_wstrb[n]) strobed[8*n+:8] = 0;
  endfunction

{% set controls = ["irq"] %}
{% for channel in channels %}
{% set _ = controls.extend([channel + "valid", channel + "ready"]) %}
{% endfor %}
  wire controls_parity = ^{veclane.{{ controls | join(", veclane.") }}};

  task check_handshakes;
    if (controls_parity === 1'bx) begin
{% for port in controls %}
      if (^veclane.{{ port }} === 1'bx) `BROKEN("known", ("{{ port }} is unknown"))
{% endfor %}
    end
{% for channel, payload in channels.items() %}

    if (veclane.{{ channel }}valid) begin
      if ({{ channel }}_stalled) begin
{% for name in payload %}
{% set port = channel + name %}
        if (veclane.{{ port }} !== {{ port }}_held)
          `BROKEN("stable", ("{{ port }} went from 0x%0h to 0x%0h while stalled", {{ port }}_held, veclane.{{ port }}))
{% endfor %}
      end else begin
{% for name in payload %}
{% set port = channel + name %}
        if (^veclane.{{ port }} === 1'bx)
{% if port == "m_axi_wdata" %}
          if (^strobed(veclane.{{ port }}) === 1'bx)
{% endif %}
          `BROKEN("known", ("{{ port }} is unknown: 0x%h", veclane.{{ port }}))
{% endfor %}
        if (!veclane.{{ channel }}ready) begin
{% for name in payload %}
          {{ channel + name }}_held = veclane.{{ channel + name }};
{% endfor %}
        end
        {{ channel }}_offered;
      end
      {{ channel }}_stalled = !veclane.{{ channel }}ready;
      if (veclane.{{ channel }}ready) {{ channel }}_taken;
    end else if ({{ channel }}_stalled)
      `BROKEN("stable", ("{{ channel }}valid fell before {{ channel }}ready"))
{% endfor %}
  endtask

  task check_reset;
{% for channel in ["m_axi_ar", "m_axi_aw", "m_axi_w", "s_axil_b", "s_axil_r"] %}
    if (veclane.{{ channel }}valid) `BROKEN("reset", ("{{ channel }}valid is high after a reset"))
{% endfor %}
  endtask

  // Ports cannot show why a valid is low, but they can show that it is due. Nothing shows that of a
  // read's address, or of the answer to a push: a bench's watchdog finds those.
{% set due = {
  "m_axi_aw": "early_beats.size() != 0",
  "m_axi_w": "write_bursts.size() != 0 && write_beat == 0",
  "s_axil_b": "write_answer_is_due",
  "s_axil_r": "read_offsets.size() != 0",
} %}
{% for channel in due %}
  int {{ channel }}_waited = 0;
{% endfor %}

  task check_waits;
{% for channel, condition in due.items() %}
    if (veclane.{{ channel }}valid || veclane.{{ channel }}ready) {{ channel }}_waited = 0;
    else if (!({{ condition }})) {{ channel }}_waited = 0;
    else if ({{ channel }}_waited < VALID_TIMEOUT) {{ channel }}_waited++;
    else `BROKEN("waits", ("{{ channel }}valid has waited %0d cycles for {{ channel }}ready", VALID_TIMEOUT))
{% endfor %}
  endtask
