{#
  The contract between the front end and an address generator, as expressions.
  The front end's proof asserts it, and the generator's assumes it.
#}

{# Strides and the end of the allocation are whole elements. #}
{% macro whole_rules(p) %}
(aligned({{ p }}index_stride | {{ p }}column_stride | {{ p }}allocation_end, {{ p }}size))
{%- endmacro %}

{% macro fits_buffer(last, size) %}
({{ last }} < {{ config.ub_bytes }} >> {{ size }})
{%- endmacro %}

{# Wires for a job's fields, and `NAME_sound`. #}
{% macro job(name, wire) %}
{% set axes = layouts.job["axes"].shape %}
  {{ fields(name, wire, layouts.job) }}
  {{ fields(name ~ "_rules", name ~ "_rules", layouts.rules) }}
  {{ fields(name ~ "_axis", name ~ "_axes", axes) }}
{% for n in range(axes.length) %}
  {{ fields(name ~ "_axis_" ~ n, name ~ "_axis_" ~ n, axes.elem_shape) }}
{% endfor %}
  wire {{ name }}_sound = {{ whole_rules(name ~ "_rules_") }}
      && aligned({{ name }}_base, {{ name }}_rules_size)
{% for n in range(1, axes.length) %}
      && aligned({{ name }}_axis_{{ n }}_stride, {{ name }}_rules_size)
{% endfor %}
      && (!{{ name }}_contiguous || {{ fits_buffer(name ~ "_axis_0_last", name ~ "_rules_size") }})
      && !({{ name }}_contiguous && {{ name }}_rules_indexing == {{ Indexing.EACH_ELEMENT.value }});
{% endmacro %}
