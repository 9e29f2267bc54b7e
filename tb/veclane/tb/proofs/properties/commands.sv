{#
  What the steps of the allocation proof share: one watched command, and one byte of GM outside its
  allocation. Both are arbitrary, so what holds for them holds for all.

  Here and in the files that import this one, `p` is a prefix that makes a field's name a wire's.
#}

{% set turns = Chain("turn", TURN, 1) %}

{% macro declarations() %}
  localparam ADDRESS = {{ config.address_bits }}, OFFSET = $clog2({{ config.bus_bytes }});
  localparam LINE = ADDRESS - OFFSET;

  // Turns are counted by the shift register x^TURN + x^(TURN-1) + 1, which takes every value but 0.
  // Unlike an adder, it has no carries for the solver to follow.
  localparam TURN = {{ TURN }};
  function automatic [TURN-1:0] count(input [TURN-1:0] turn, input moves);
    count = moves ? {turn[TURN-2:0], turn[TURN-1] ^ turn[TURN-2]} : turn;
  endfunction

  (* anyconst *) wire [TURN-1:0] watched;
  (* anyconst *) wire [1:0] watched_size;
  (* anyconst *) wire [ADDRESS-1:0] outside;
  wire [LINE-1:0] outside_line = outside >> OFFSET;
  wire [OFFSET-1:0] outside_offset = outside;

  function automatic aligned(input [2:0] address, input [1:0] size);
    aligned = (address & ~(3'b111 << size)) == 0;
  endfunction

  function automatic excludes(input [ADDRESS-1:0] start, input [ADDRESS-1:0] stop);
    excludes = outside < start || outside >= stop;
  endfunction

  // Whether `outside` is one of `bytes` bytes from `address` on.
  function automatic reaches(input [ADDRESS-1:0] address, input [ADDRESS-1:0] bytes);
    reaches = outside - address < bytes;
  endfunction

  // Whether an element at this offset of the line of `outside` would cover it.
  function automatic covers(input [OFFSET-1:0] offset, input [1:0] size);
    covers = offset >> size == outside_offset >> size;
  endfunction
{% endmacro %}

{# A place in the stream. `NAME_mine`: it holds a part of the watched command. #}
{% macro place(name, valid, ends, leaves=none) %}
  {{ turns.link(name, leaves) }}
  assign {{ name }}_turn_next = count({{ name }}_turn, {{ valid }} && {{ ends }});
  wire {{ name }}_mine = {{ valid }} && {{ name }}_turn == watched;
{% endmacro %}

{# Calls back with (name, valid, p, leaves) for each register of a SkidBuffer. #}
{% macro skid(name, path, layout) %}
  `LEMMA(!{{ path }}.spare_full || {{ path }}.o__valid)
  {{ fields(name ~ "_held", path ~ ".held", layout) }}
  {{ caller(name ~ "_held", path ~ ".o__valid", name ~ "_held_", fires(path)) }}
  {{ fields(name ~ "_spare", path ~ ".spare", layout) }}
  {{ caller(name ~ "_spare", path ~ ".spare_full", name ~ "_spare_", none) }}
{% endmacro %}

{# Calls back with (name, held) for each register of a RegisterSlices that holds a command in each. #}
{% macro slices(name, path, depth) %}
{% for n in range(depth) | reverse %}
  `LEMMA({{ path }}.backed_up[{{ n }}] == &{{ path }}.full[{{ depth - 1 }}:{{ n }}])
  {{ place(name ~ n, "%s.full[%d]" % (path, n), 1) }}
  {{ caller(name ~ n, "%s.held%d" % (path, n)) }}
{% endfor %}
{% endmacro %}

{% macro fires(path) %}{{ path }}.o__valid && {{ path }}.o__ready{% endmacro %}

{% macro tally(path, limit) %}
  `LEMMA({{ path }}.count <= {{ limit }})
  `LEMMA({{ path }}.zero == ({{ path }}.count == 0)
      && {{ path }}.full == ({{ path }}.count == {{ limit }}))
{% endmacro %}

{# `NAME_used`: the rows of a Fifo's RAM that hold a transfer. #}
{% macro queue_rows(name, path, rows) %}
  {{ tally(path ~ ".stored", rows) }}
  `LEMMA((({{ path }}.wr_addr - {{ path }}.rd_addr - {{ path }}.stored.count) & {{ rows - 1 }})
      == 0)
  wire [{{ rows - 1 }}:0] {{ name }}_used;
{% for row in range(rows) %}
  assign {{ name }}_used[{{ row }}] = (({{ row }} - {{ path }}.rd_addr) & {{ rows - 1 }}) < {{ path }}.stored.count;
{% endfor %}
{% endmacro %}

{#
  Calls back with (mine, valid, p) for each entry of a Fifo, whose payload has an `end`.
  Each row remembers the turn that it was written in. `source` is the next place.
#}
{% macro queue(name, path, layout, source) %}
{% set rows = depth_of(path ~ ".ram") %}
  {{ fields(name, path ~ ".o__payload", layout) }}
  {{ place(name, path ~ ".o__valid", name ~ "_end", fires(path)) }}
  {{ caller(name ~ "_mine", path ~ ".o__valid", name ~ "_") }}
  {{ queue_rows(name, path, rows) }}
  (* mem2reg *) reg [TURN-1:0] {{ name }}_turns[0:{{ rows - 1 }}];
  always @(posedge clk) if ({{ path }}.wr_en) {{ name }}_turns[{{ path }}.wr_addr] <= {{ source }}_turn;
  `LEMMA(!{{ path }}.stored.zero || {{ name }}_turn_next == {{ source }}_turn)
{% for row in range(rows) %}
{% set used, turn, after = "%s_used[%d]" % (name, row), "%s_turns[%d]" % (name, row), (row + 1) % rows %}
  {{ fields(name ~ row, "%s.ram.rows.mem[%d]" % (path, row), layout) }}
  {{ caller("(%s && %s == watched)" % (used, turn), used, name ~ row ~ "_") }}
  `LEMMA(!{{ used }} || {{ path }}.rd_addr != {{ row }} || {{ turn }} == {{ name }}_turn_next)
  `LEMMA(!{{ used }} || count({{ turn }}, {{ name }}{{ row }}_end)
      == ({{ path }}.wr_addr == {{ after }} ? {{ source }}_turn : {{ name }}_turns[{{ after }}]))
{% endfor %}
  {{ turns.restart() }}
{% endmacro %}
