// Writes what the lane does to the file +record=PATH, a line for each event. A line is a letter,
// the cycle and some numbers: timeline.py and writes.py say which.

// verilator coverage_off
// verilator tracing_off

// Lines are counted, because a simulator ignores a write that fails.
`define RECORD(arguments) begin $fwrite arguments; lines = lines + 1; end

module {{ module }};
  reg [63:0] cycle = 0, samples = 1, lines = 0;
  reg has_writes = 0;
  integer file = 0;
  string path;

  initial begin
    if ($value$plusargs("record=%s", path)) file = $fopen(path, "w");
    if (!$value$plusargs("samples=%d", samples)) samples = 1;
    has_writes = $test$plusargs("writes");
  end

{% include "commands.sv" %}

{% include "samples.sv" %}

{% include "writes.sv" %}

  always @(posedge veclane.clk)
    if (file != 0 && !veclane.rst) begin
      record_sample;
      cycle = cycle + 1;
      if (has_writes) record_writes;
      record_commands;
    end

  final
    if (file != 0) begin
{% include "unfinished.sv" %}
      $fwrite(file, "Z %0d\n", lines);
      $fclose(file);
    end
endmodule

`undef RECORD

// verilator tracing_on
// verilator coverage_on
