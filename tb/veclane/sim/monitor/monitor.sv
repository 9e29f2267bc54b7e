// Checks the lane's three buses, from its ports alone.
//
// A payload is judged when it is first offered, so no slave can hide it by refusing it. For each
// channel, handshakes.sv calls CHANNEL_offered at that edge, and CHANNEL_taken at the transfer.

`timescale 1ns / 1ns

// verilator coverage_off
// verilator tracing_off

`define BROKEN(RULE, DETAILS) \
  begin \
    $write("{{ module }}: in cycle %0d, bus rule '%0s' is broken: ", cycle, RULE); \
    $display DETAILS; \
    broken = 1; \
  end

module {{ module }};
{% for name, value in constants.items() %}
  localparam {{ name }} = {{ value }};
{% endfor %}

  reg [63:0] cycle = 0;  // Since the latest reset.
  reg was_reset = 0, broken = 0, is_faulted = 0;

{% include "allocations.sv" %}

{% include "ring.sv" %}

{% include "bursts.sv" %}

{% include "registers.sv" %}

{% include "handshakes.sv" %}

  always @(posedge veclane.clk)
    if (!broken) begin
      cycle = cycle + 1;
      if (was_reset && cycle == 1) check_reset;
      if (veclane.rst) begin
        // Lets the cycle be told from the time in one of the simulator's own messages.
`ifdef VERILATOR
        $display("{{ module }} reset %0d %0d", $time, $time);
`else
        $display("{{ module }} reset %0d %0d", $time, $simtime);
`endif
        reset_handshakes;
        reset_bursts;
        reset_registers;
        reset_allocations;
        reset_ring;
        was_reset = 1;
        cycle = 0;
      end else if (was_reset) begin
        follow_irq;
        if (is_faulted) drop_commands;
        if (is_faulted) empty_ring;
        check_waits;
        check_handshakes;
      end
      if (broken) $finish;
    end
endmodule

`undef BROKEN

// verilator tracing_on
// verilator coverage_on
