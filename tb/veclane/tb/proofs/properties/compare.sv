  // Each step's bits are the answers for its own operands, however the pipeline stalls.
  // z3 ties `truth` to what its theories say of each pair of elements of `a` and `b`.
  localparam WIDTH = {{ width }};
  (* anyconst *) wire [{{ layouts.job["dtype"].width - 1 }}:0] dtype;
  (* anyconst *) wire [{{ layouts.job["mode"].width - 1 }}:0] mode;
  (* anyseq *) wire [WIDTH-1:0] truth;
  wire [8*WIDTH-1:0] a = dut.taken_src0, b = dut.taken_src1;
  wire [WIDTH-1:0] bits = dut.gathered_bits;
  wire [1:0] size = dtype[1:0];

  {{ fields("plan", "issue__plan", layouts.plan) }}
  {{ fields("job", "plan_job", layouts.job) }}

  // A bit for each element, from the bit for its highest byte.
  function automatic [WIDTH-1:0] by_element(input [WIDTH-1:0] by_byte, input [1:0] size);
    integer s, n;
    begin
      by_element = 0;
      for (s = 0; s < 4; s = s + 1)
        for (n = 0; n < WIDTH >> s; n = n + 1)
          if (size == s) by_element[n] = by_byte[(n+1<<s)-1];
    end
  endfunction

  // The steps that were taken, and what is expected of them, move along beside the pipeline.
  {{ fields("step", "i__payload", layouts.step) }}
  // A step is watched if it has this type and mode.
  reg [3:0] valid, watched;
  reg [8*WIDTH-1:0] given_a, given_b;
  reg [WIDTH-1:0] given_inside, examined, decided, gathered;
  always @(posedge clk) begin
    if (i__ready) begin
      valid <= {valid, i__valid};
      watched <= {watched, i__valid && job_dtype == dtype && job_mode == mode};
      {given_a, given_b, given_inside} <= {step_src0, step_src1, step_inside};
      {gathered, decided, examined} <= {decided, examined, truth & by_element(given_inside, size)};
    end
    if (rst) {valid, watched} <= 0;
  end

  `GOAL(keeps_each_step, valid == {dut.gathered_valid, dut.decided_valid, dut.examined_valid, dut.taken_valid})
  `GOAL(takes_the_operands, !valid[0]
      || {a, b, dut.taken_inside} == {given_a, given_b, given_inside})
  `GOAL(bits_are_right, !watched[3] || bits == gathered)
  `LEMMA((watched & ~valid) == 0)
  `LEMMA(!watched[0] || dut.taken_dtype == dtype && dut.taken_mode == mode)
  `LEMMA((!watched[1] || dut.examined_size == size) && (!watched[2] || dut.decided_size == size))
  `LEMMA(!watched[1] || by_element(dut.comparator.holds & dut.examined_inside, size) == examined)
  `LEMMA(!watched[2] || by_element(dut.decided_holds & dut.decided_inside, size) == decided)

  `COVER(an_element_passes, watched[3] && bits != 0)
