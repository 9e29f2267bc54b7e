{# The rule for the sender of any stream or AXI channel. #}

{% macro sender(name, valid, ready, payload) %}
  wire [$bits({{ payload }})-1:0] {{ name }}_offer = {{ payload }};
  reg [$bits({{ name }}_offer)-1:0] {{ name }}_last_offer;
  reg {{ name }}_stalled, {{ name }}_was_reset;
  always @(posedge clk) begin
    {{ name }}_last_offer <= {{ name }}_offer;
    {{ name }}_stalled <= {{ valid }} && !{{ ready }} && !rst;
    {{ name }}_was_reset <= rst;
  end
  `GOAL({{ name }}_holds, !{{ name }}_stalled || {{ valid }}
      && {{ name }}_offer == {{ name }}_last_offer)
  `GOAL({{ name }}_resets, !{{ name }}_was_reset || !{{ valid }})
  `COVER({{ name }}_taken_after_stall, {{ name }}_stalled && {{ ready }})
{% endmacro %}
