{% import "handshake.sv" as handshake %}
{% import "order.sv" as order %}
  // A queue loses and reorders nothing. Nothing is assumed of either neighbour.
  {{ order.keeps("queue", "i__valid && i__ready", "i__payload", "o__valid", "o__ready", "o__payload", capacity) }}
  {{ handshake.sender("o", "o__valid", "o__ready", "o__payload") }}

  // A pipeline that moves in step does nothing unless its output is ready.
  wire may_move = {{ "o__ready" if in_step else 1 }};
  `GOAL(queue_has_room, i__ready || queue_held >= {{ room }} || !may_move)
{% if flags_empty %}
  `GOAL(queue_knows_when_empty, empty == (queue_held == 0))
{% endif %}

  // The oldest transfer is offered in time.
  reg [$clog2({{ latency }} + 1)-1:0] waited;
  always @(posedge clk) waited <= rst || queue_held == 0 || o__valid ? 0 : waited + may_move;
  `GOAL(queue_loses_nothing, waited < {{ latency }})
