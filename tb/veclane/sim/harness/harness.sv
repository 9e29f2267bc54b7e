// Serves the lane's three buses. At each rising edge, every part takes the transfers of that edge
// and drives the lane's inputs for the next one.

// verilator coverage_off
// verilator tracing_off

module {{ module }};
  localparam BUS_BYTES = {{ bus_bytes }}, STREAM_BYTES = {{ stream_bytes }}, PAGE_BYTES = {{ page_bytes }};
  localparam PROGRESS_CYCLES = 1024;

  // verilator public_flat_rw_on

  // The lane's inputs. Under Verilator, main.cpp copies them to its ports.
{% for port, width in ports.items() %}
  reg [{{ width - 1 }}:0] {{ port }} = {{ "'1" if port in ("s_axil_wstrb", "s_axil_rready") else 0 }};
{% endfor %}

  // What Python sets: the memory's parameters, what to send, and for how long to run.
  reg [63:0] latency = 1, stall_threshold = 0, rng = 0;
  reg [63:0] error_start = 0, error_stop = 0, error_code = 0;
  reg has_new_commands = 0, has_new_writes = 0, is_reading = 0;
  reg [63:0] elapsed = 0, cycle_limit = 0, idle_limit = 0, poll_mask = 0, poll_cycles = 0;

  // What Python reads: the answer to a read, and the fields of an Activity.
  reg done = 0;
  reg [63:0] command_beat_bytes = STREAM_BYTES, read_value = 0, read_response = 0;
{% for name in activity %}
  reg [63:0] {{ name }} = 0;
{% endfor %}

  // verilator public_off

`ifndef VERILATOR
{% for port in ports %}
  assign veclane.{{ port }} = {{ port }};
{% endfor %}
`endif

  // In this cycle: whether a transfer took place, and whether the lane is kept waiting.
  reg moved = 0, pending = 0;

{{ storage }}
{% include "memory.sv" %}

{% include "drivers.sv" %}

  always @(posedge veclane.clk) begin
    if (veclane.rst) begin
      cycle = 0;
      reset_memory;
      reset_drivers;
    end else begin
      cycle = cycle + 1;
      moved = 0;
      pending = 0;
      if (stall_threshold != 0) draw_stalls;
      stream_commands;
      if (has_new_writes || open_register_writes != 0) write_registers;
      if (is_reading) read_register;
      step_memory;

      idle_cycles = moved || pending ? 0 : idle_cycles + 1;
      if (moved || !pending) active_cycles = active_cycles + 1;
      if (moved) last_transfer = cycle;
      if (poll_mask != 0) poll_register;
      if (cycle % PROGRESS_CYCLES == 0) $display("{{ module }} progress %0d %0d", cycle, commands_left);
    end

    elapsed = elapsed + 1;
    if (cycle_limit != 0)
      if (elapsed >= cycle_limit || elapsed >= idle_limit && idle_cycles >= idle_limit) begin
        levels = {veclane.{{ watched | reverse | join(", veclane.") }}};
        cycle_limit = 0;
        done <= !done;
      end
  end
endmodule

// verilator tracing_on
// verilator coverage_on
