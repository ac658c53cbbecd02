{# Spark's versions of the macros that are dispatched by engine. #}

{# Spark would replace ${env:HOME}, also within a literal. #}
{% macro spark__dq_string(text) -%}
    '{{ text | replace("\\", "\\\\") | replace("'", "\\'") | replace("${", "$\\u007B") }}'
{%- endmacro %}

{# Spark's own trim knows only one of Unicode's spaces. #}
{% macro spark__dq_trim(text) -%}
    btrim({{ text }}, '{{ ' \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000' }}')
{%- endmacro %}

{# A plain value as DuckDB writes it, since row ids are made of that. Python renders this macro too. #}
{% macro spark__dq_as_text(value, type) -%}
    {%- set text = 'cast(' ~ value ~ ' as string)' -%}
    {%- set digits = modules.re.fullmatch('decimal[(]([0-9]+), ?([0-9]+)[)]', type) -%}
    {%- if type in ('double', 'float') -%}
        {{ dq_core.dq_spark_float_text(value, type) }}
    {%- elif type == 'timestamp' -%}
        (ltrim('+', {{ text }}) || replace(date_format({{ value }}, 'xxxxx'), ':00', ''))
    {%- elif type == 'binary' -%}
        url_decode(regexp_replace(regexp_replace(hex({{ value }}), '..', '%$0'), '%([0189A-F].|22|27|5C|7F)', '\\\\x$1'))
    {%- elif digits and (digits[2] | int > 6 or digits[1] == digits[2]) -%}
        {#- Outside ANSI mode, as under dbt, a cast writes 0.0000001 as 1E-7. -#}
        format_number({{ value }}, '{{ '#' if digits[1] == digits[2] else '0' }}.{{ '0' * digits[2] | int }}')
    {%- else -%}
        {{ text }}
    {%- endif -%}
{%- endmacro %}

{# The fewest digits that give the number back, with an exponent below 1e-04 and from 1e+16 on. Java writes one below
   1.0E-3 and from 1.0E7 on, and then at times a digit too many. #}
{% macro dq_spark_float_text(value, type) -%}
    {%- set shortest -%}
        case
        {%- for places in ((14, 15) if type == 'double' else (5, 6, 7)) %}
            {%- set digits = "format_string('%." ~ places ~ "e', " ~ value ~ ')' %}
            when cast({{ digits }} as {{ type }}) = {{ value }} then {{ digits }}
        {%- endfor %}
            else format_string('%.{{ 16 if type == 'double' else 8 }}e', {{ value }})
        end
    {%- endset -%}
    case
        when instr(cast({{ value }} as string), 'E') = 0 or {{ value }} is null
            then replace(lower(cast({{ value }} as string)), 'inity', '')
        when abs({{ value }}) >= cast(1e-4 as {{ type }}) and abs({{ value }}) < 1e16
            then regexp_replace(cast(cast({{ shortest if type == 'float' else 'cast(' ~ value ~ ' as string)' }} as decimal(38, 21)) as string), '(?<![.])0+$', '')
        else regexp_replace({{ shortest }}, '[.]?0*e', 'e')
    end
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

{% macro spark__dq_unnested(table, array, name) -%}
    select *, explode({{ array }}) as {{ name }} from {{ table }}
{%- endmacro %}
