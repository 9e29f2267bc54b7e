  // A writer with lines. Whatever the combiner offers the guard is arbitrary.
{% set G = "dut.guard." %}
  `LEMMA(sent_due_next == ({{ G }}in_burst ? { {{ G }}next_line, {{ G }}next_len + 1'b1 } : 0))
  `LEMMA(!{{ G }}in_burst || in_page({{ G }}next_line, {{ G }}next_len) && !(&{{ G }}next_len))

{% call(name, held) commands.slices("allocation", G ~ "queue", config.commands_in_flight) %}
  `LEMMA(!{{ name }}_mine || excludes({{ held }}[0+:ADDRESS], {{ held }}[ADDRESS+:ADDRESS]))
{% endcall %}
  `LEMMA(!dut.has_room || !(&{{ G }}queue.full))

  {{ commands.place("job", "control__job__valid", 1, "control__job__valid && control__job__ready") }}
  {{ fields("job", "control__job__payload", layouts.job) }}
  {{ fields("job", "job_rules", layouts.rules) }}
  `ASSUME(!job_mine || excludes(job_allocation_start, job_allocation_end))

  `COVER(refuses_the_byte, sent_mine && {{ G }}refused && sent_at == outside_line
      && {{ G }}checked_strobe[outside_offset])
  `COVER(pads_a_burst, sending && {{ G }}checked_padding)
