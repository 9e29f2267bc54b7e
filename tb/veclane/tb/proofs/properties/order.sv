{# The rule for anything that holds transfers: it gives out what it took, once and in order. #}

{# `NAME_held` counts the transfers inside, and `NAME_due` is high when a chosen one is the oldest. #}
{% macro keeps(name, puts, given, valid, ready, offered, capacity) %}
{% set held, ahead, following = name ~ "_held", name ~ "_ahead", name ~ "_following" %}
  wire {{ name }}_puts = {{ puts }}, {{ name }}_takes = {{ valid }} && {{ ready }};
  reg [$clog2({{ capacity }} + 2)-1:0] {{ held }}, {{ ahead }};
  always @(posedge clk) {{ held }} <= rst ? 0 : {{ held }} + {{ name }}_puts - {{ name }}_takes;
  `GOAL({{ name }}_invents_nothing, !{{ valid }} || {{ held }} != 0)
  `GOAL({{ name }}_never_overfills, {{ held }} <= {{ capacity }})

  // Any one transfer is followed. It comes out when all that were ahead of it have.
  (* anyseq *) wire {{ name }}_follow;
  reg {{ following }};
  reg [$bits({{ offered }})-1:0] {{ name }}_followed;
  always @(posedge clk) begin
    if (!{{ following }}) begin
      {{ following }} <= {{ name }}_puts && {{ name }}_follow;
      {{ ahead }} <= {{ held }} - {{ name }}_takes;
      {{ name }}_followed <= {{ given }};
    end else if ({{ name }}_takes) begin
      {{ following }} <= {{ ahead }} != 0;
      {{ ahead }} <= {{ ahead }} - 1;
    end
    if (rst) {{ following }} <= 0;
  end
  wire {{ name }}_due = {{ following }} && {{ ahead }} == 0;
  `GOAL({{ name }}_keeps_order, !({{ name }}_due && {{ valid }})
      || {{ offered }} == {{ name }}_followed)

  reg {{ name }}_was_full;
  always @(posedge clk) {{ name }}_was_full <= !rst
      && ({{ name }}_was_full || {{ held }} == {{ capacity }});
  `COVER({{ name }}_fills_and_drains, {{ name }}_was_full && {{ name }}_due && {{ name }}_takes
      && {{ held }} == 1)
{% endmacro %}
