{% import "commands.sv" as commands %}
{% import "jobs.sv" as jobs %}
  // Whatever records the decoder is given, each job that the writer is offered keeps the contract
  // of jobs.sv, and its allocation lies within that of the command's MemoryBody.
  {{ commands.declarations() }}

  wire offered = dut.writer__job__valid;
  {{ jobs.job("job", "dut.writer__job__payload") }}
  {{ fields("body", "dut.decoder.body", layouts.body) }}
{% if pipelined %}
  // The dispatcher holds a command while the decoder reads the next.
  reg [$bits(dut.decoder.body)-1:0] taken;
  always @(posedge clk) if ({{ commands.fires("dut.decoder") }}) taken <= dut.decoder.body;
{% endif %}
  {{ fields("command", "taken" if pipelined else "dut.decoder.body", layouts.body) }}

  `GOAL(job_is_sound, !offered || job_sound)
  wire is_within = job_rules_allocation_start == command_allocation_start
      && job_rules_allocation_end <= command_allocation_end;
  `GOAL(allocation_is_the_commands, !offered || is_within)

  `COVER(rounds_the_allocation_down, offered && job_rules_allocation_end != command_allocation_end)
  `COVER(refuses_a_command, dut.supervisor.faulted)

  // The lemmas are about the states in which the blocks can wait. The induction is deep enough to
  // see the decoder's pipelines settle.
  localparam HEAD = 0, MEASURE = 2, OFFER = 3, AXIS = 4, FOLD = 5;
  localparam IDLE = 0, SKIP = 1, RELEASE = 5;
  localparam RUN = 0, DRAIN = 1;
  wire [2:0] reading = dut.decoder.reading_state, dispatching = dut.dispatcher.dispatching_state;
  wire [2:0] supervising = dut.supervisor.supervising_state;
  wire halted = dut.supervisor.halted;
  wire writes = 0{% for opcode in Opcode if opcode.unit is sameas WRITER %}
      || dut.decoder.head.opcode == {{ opcode.value }}{% endfor %};

  `LEMMA(reading <= FOLD && dispatching <= RELEASE && halted == (supervising != RUN))
  {{ fields("decoded", "dut.decoder.o__payload", layouts.decoded) }}
  {{ fields("waiting", "dut.dispatcher.command__payload", layouts.decoded) }}
  wire waiting = dut.dispatcher.command__valid;
  `LEMMA(supervising == RUN || supervising == DRAIN
      || reading == HEAD && dispatching == IDLE && !waiting)
  `LEMMA(halted || dispatching == IDLE || waiting)
  `LEMMA(halted || dispatching == IDLE || dispatching == SKIP
      || waiting_unit != {{ WRITER.value }} || job_sound && is_within)
  `LEMMA(reading == HEAD || !writes
      || dut.decoder.traits.writes && dut.decoder.traits.memory && !dut.decoder.traits.repeats)

  // What the axes so far add up to. The top bit of `elements` says that there are too many.
  {{ jobs.job("next", "decoded_memory") }}
  wire [1:0] size = next_rules_size;
  wire folding = reading == AXIS || reading == FOLD
      || (reading == MEASURE || reading == OFFER) && !dut.decoder.misframed && !halted;
  `LEMMA(!folding || dut.decoder.accumulator.elements == 0
      || next_axis_0_last < dut.decoder.accumulator.elements)
  `LEMMA(!folding || !aligned(body_pointer, size) || aligned(next_base, size))
  `LEMMA(!folding || aligned(next_rules_index_stride{% for n in range(layouts.job["axes"].shape.length) %} | next_axis_{{ n }}_stride{% endfor %}, size))
