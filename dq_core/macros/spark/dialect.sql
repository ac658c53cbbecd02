{# Spark's versions of the macros that are dispatched by engine. #}

{# Spark would replace ${env:HOME}, also within a literal. #}
{% macro spark__dq_string(text) -%}
    '{{ text | replace("\\", "\\\\") | replace("'", "\\'") | replace("${", "$\\u007B") }}'
{%- endmacro %}

{% macro spark__dq_matches(text, pattern) -%}
    regexp_like({{ text }}, {{ pattern }})
{%- endmacro %}

{% macro spark__dq_replace_matches(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ pattern }}, {{ modules.re.sub('\\\\\\\\([0-9])', '$\\1', replacement) }})
{%- endmacro %}

{% macro spark__dq_try_integer(text) -%}
    try_cast({{ text }} as bigint)
{%- endmacro %}

{% macro spark__dq_try_decimal(text, decimals) -%}
    try_cast({{ text }} as decimal(28, {{ decimals }}))
{%- endmacro %}

{% macro spark__dq_try_date(text) -%}
    try_cast({{ text }} as date)
{%- endmacro %}

{% macro spark__dq_keyed_hash(text, inner_pad, outer_pad) -%}
    sha2(unhex({{ outer_pad }}) || unhex(sha2(unhex({{ inner_pad }}) || encode({{ text }}, 'utf-8'), 256)), 256)
{%- endmacro %}

{% macro spark__dq_days_of(span) -%}
    select explode(sequence(first_day, last_day)) as calendar_date from {{ span }}
{%- endmacro %}

{% macro spark__dq_first_day(day, grain) -%}
    trunc({{ day }}, '{{ grain }}')
{%- endmacro %}

{% macro spark__dq_iso_week(day) -%}
    weekofyear({{ day }})
{%- endmacro %}

{% macro spark__dq_ignoring_nulls(function, value) -%}
    {{ function }}({{ value }}) ignore nulls
{%- endmacro %}

{% macro spark__dq_type_local_time() -%}
    timestamp_ntz
{%- endmacro %}

{% macro spark__dq_replaced_columns(columns) -%}
    {%- for column in columns %}
    {{ column.sql }} as {{ dq_core.dq_column(column.name) }}{{ ',' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
