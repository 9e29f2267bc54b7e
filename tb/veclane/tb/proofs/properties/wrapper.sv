// The module around every design. Its inputs are the design's, so they are arbitrary.
// The first cycle is a reset, from any state. There may be more resets at any time.

// A property that the proof states.
`define GOAL(name, holds) always @* if (started) name: assert (holds);
// An invariant that is proved along with them, because induction needs it. A template leaves out
// the name, which is made from the line's number.
`ifdef LEMMAS
`define LEMMA(name, holds) `GOAL(name, holds)
`else
`define LEMMA(name, holds)
`endif
`define ASSUME(holds) always @* if (started) assume (holds);
`define COVER(name, holds) always @* if (started && !rst) name: cover (holds);

module {{ wrapper }} (
{% for port in ports if port.direction == "input" %}
    input wire [{{ port.width - 1 }}:0] {{ port.name }}{{ "" if loop.last else "," }}
{% endfor %}
);
{% for port in ports if port.direction == "output" %}
  wire [{{ port.width - 1 }}:0] {{ port.name }};
{% endfor %}
{% for path, width, alias in probes %}
  (* hierconn *) wire [{{ width - 1 }}:0] \{{ path }} ;
  wire [{{ width - 1 }}:0] {{ alias }} = \{{ path }} ;
{% endfor %}
  {{ top }} dut (.*);

  reg started = 0;
  always @(posedge clk) started <= 1;
  always @* if (!started) assume (rst);

{{ body }}
endmodule
