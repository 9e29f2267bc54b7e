{% import "commands.sv" as commands %}
{% import "handshake.sv" as handshake %}
{% import "requests.sv" as requests %}
  // The writer's bursts are well formed, and the watched command's spare `outside`. Tile data and
  // responses are arbitrary. Places are listed from the bus back.
  {{ commands.declarations() }}
  {{ requests.declarations() }}

{% include "writer_bus.sv" %}
{% include "writer_guard.sv" if guarded else "writer_stages.sv" %}

  {{ fields("fill", "fills__ar__payload", layouts.axi_address) }}
  `GOAL(fills_stay_in_their_page, !fills__ar__valid || fits_page(fill_address, fill_len))
  wire starts = control__job__valid && control__job__ready;
  `GOAL(passes_jobs_on, starts == (generator__job__valid && generator__job__ready)
      && generator__job__payload == control__job__payload)
