{# The SQL that differs between engines. Each default is standard SQL or one of dbt's cross-database macros. Where there
   is neither, it asks for the engine's own version. #}

{# Stops a model or test from compiling. It waits for `execute`, so that the rest of the project still parses. #}
{% macro dq_not_implemented(name) %}
    {% if execute %}
        {{ exceptions.raise_compiler_error(
            name ~ ' has no portable form. Add the macro ' ~ adapter.type() ~ '__' ~ name ~ ' to your macros.'
        ) }}
    {% endif %}
{% endmacro %}

{# Any text as a string literal. #}
{% macro dq_string(text) %}
    {{ return(adapter.dispatch('dq_string', 'dq_core')(text | string)) }}
{% endmacro %}

{% macro default__dq_string(text) -%}
    '{{ text | replace("'", "''") }}'
{%- endmacro %}

{% macro bigquery__dq_string(text) -%}
    '{{ text | replace("\\", "\\\\") | replace("'", "\\'") | replace("\n", "\\n") }}'
{%- endmacro %}

{# Any text as a column name. In some adapters, adapter.quote leaves a quote inside the name unescaped. #}
{% macro dq_column(name) %}
    {{ return(adapter.dispatch('dq_column', 'dq_core')(name)) }}
{% endmacro %}

{% macro default__dq_column(name) -%}
    {%- set quote = adapter.quote('')[0] -%}
    {{ quote ~ name | replace(quote, quote * 2) ~ quote }}
{%- endmacro %}

{# The name that dq loads a column under, as BigQueryDialect.column_name makes it: any character that BigQuery
   refuses is an underscore, a reserved start gets one before it, and 300 characters are kept. #}
{% macro bigquery__dq_column(name) -%}
    {%- set signs = "&%=+:'<>#|-\u05be\u2010\u2011\u2012\u2013\u2014\u2015\u301c\uff0d" -%}
    {%- set no_marks = '\xb7\u0387\u200c\u200d\u2118\u212e\u30fb\uff65' -%}
    {%- set reserved = (
        '_TABLE_', '_FILE_', '_PARTITION', '_ROW_TIMESTAMP', '__ROOT__', '_COLIDENTIFIER',
        '_CHANGE_SEQUENCE_NUMBER', '_CHANGE_TYPE', '_CHANGE_TIMESTAMP'
    ) -%}
    {%- set allowed -%}
        {%- for one in name -%}
            {%- set is_mark = ('a' ~ one).isidentifier() and one not in no_marks -%}
            {{- one if one.isalnum() or one.isspace() or one in signs or is_mark else '_' -}}
        {%- endfor -%}
    {%- endset -%}
    `{{ (('_' if allowed.upper().startswith(reserved) else '') ~ allowed)[:300] }}`
{%- endmacro %}

{# Whether an RE2 pattern occurs in a text. Both arguments are SQL expressions. #}
{% macro dq_matches(text, pattern) %}
    {{ return(adapter.dispatch('dq_matches', 'dq_core')(text, pattern)) }}
{% endmacro %}

{% macro default__dq_matches(text, pattern) -%}
    {{ dq_core.dq_not_implemented('dq_matches') }}
{%- endmacro %}

{% macro duckdb__dq_matches(text, pattern) -%}
    regexp_matches({{ text }}, {{ pattern }})
{%- endmacro %}

{% macro bigquery__dq_matches(text, pattern) -%}
    regexp_contains({{ text }}, {{ pattern }})
{%- endmacro %}

{# The same for a pattern that a subquery selects. `clauses` is the rest of that query, from its `from` on. #}
{% macro dq_matches_selected(text, pattern, clauses) %}
    {{ return(adapter.dispatch('dq_matches_selected', 'dq_core')(text, pattern, clauses)) }}
{% endmacro %}

{% macro default__dq_matches_selected(text, pattern, clauses) -%}
    {{ dq_core.dq_matches(text, '(select ' ~ pattern ~ ' ' ~ clauses ~ ')') }}
{%- endmacro %}

{# A text with every match of an RE2 pattern replaced. All arguments are SQL expressions. #}
{% macro dq_replace_matches(text, pattern, replacement) %}
    {{ return(adapter.dispatch('dq_replace_matches', 'dq_core')(text, pattern, replacement)) }}
{% endmacro %}

{% macro default__dq_replace_matches(text, pattern, replacement) -%}
    {{ dq_core.dq_not_implemented('dq_replace_matches') }}
{%- endmacro %}

{% macro duckdb__dq_replace_matches(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ pattern }}, {{ replacement }}, 'g')
{%- endmacro %}

{% macro bigquery__dq_replace_matches(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ pattern }}, {{ replacement }})
{%- endmacro %}

{# A text without the spaces around it, be they no-break spaces. #}
{% macro dq_trim(text) %}
    {{ return(adapter.dispatch('dq_trim', 'dq_core')(text)) }}
{% endmacro %}

{% macro default__dq_trim(text) -%}
    trim({{ text }})
{%- endmacro %}

{# A value as text. Its type is in lower case. #}
{% macro dq_as_text(value, type) %}
    {{ return(adapter.dispatch('dq_as_text', 'dq_core')(value, type)) }}
{% endmacro %}

{% macro default__dq_as_text(value, type) -%}
    cast({{ value }} as {{ dbt.type_string() }})
{%- endmacro %}

{# A text as a 64-bit integer, or NULL if it is none. #}
{% macro dq_try_integer(text) %}
    {{ return(adapter.dispatch('dq_try_integer', 'dq_core')(text)) }}
{% endmacro %}

{% macro default__dq_try_integer(text) -%}
    {{ dbt.safe_cast(text, dbt.type_bigint()) }}
{%- endmacro %}

{% macro duckdb__dq_try_integer(text) -%}
    try_cast({{ text }} as bigint)
{%- endmacro %}

{% macro bigquery__dq_try_integer(text) -%}
    safe_cast({{ text }} as int64)
{%- endmacro %}

{# A text as an exact number rounded to some decimals, or NULL if it is none. #}
{% macro dq_try_decimal(text, decimals) %}
    {{ return(adapter.dispatch('dq_try_decimal', 'dq_core')(text, decimals)) }}
{% endmacro %}

{% macro default__dq_try_decimal(text, decimals) -%}
    {{ dbt.safe_cast(text, 'decimal(28, ' ~ decimals ~ ')') }}
{%- endmacro %}

{% macro duckdb__dq_try_decimal(text, decimals) -%}
    try_cast({{ text }} as decimal(28, {{ decimals }}))
{%- endmacro %}

{% macro bigquery__dq_try_decimal(text, decimals) -%}
    round(safe_cast({{ text }} as numeric), {{ decimals }})
{%- endmacro %}

{# A YYYY-MM-DD text as a date, or NULL if there is no such day. #}
{% macro dq_try_date(text) %}
    {{ return(adapter.dispatch('dq_try_date', 'dq_core')(text)) }}
{% endmacro %}

{% macro default__dq_try_date(text) -%}
    {{ dbt.safe_cast(text, 'date') }}
{%- endmacro %}

{% macro duckdb__dq_try_date(text) -%}
    try_cast({{ text }} as date)
{%- endmacro %}

{% macro bigquery__dq_try_date(text) -%}
    safe_cast({{ text }} as date)
{%- endmacro %}

{# A window function such as last_value, which passes over NULL. #}
{% macro dq_ignoring_nulls(function, value) %}
    {{ return(adapter.dispatch('dq_ignoring_nulls', 'dq_core')(function, value)) }}
{% endmacro %}

{% macro default__dq_ignoring_nulls(function, value) -%}
    {{ function }}({{ value }} ignore nulls)
{%- endmacro %}

{# The type of a date and time without a zone. #}
{% macro dq_type_local_time() %}
    {{ return(adapter.dispatch('dq_type_local_time', 'dq_core')()) }}
{% endmacro %}

{% macro default__dq_type_local_time() -%}
    datetime
{%- endmacro %}

{# An array of the parts of a text that lie between its spaces. #}
{% macro dq_words(text) %}
    {{ return(adapter.dispatch('dq_words', 'dq_core')(text)) }}
{% endmacro %}

{% macro default__dq_words(text) -%}
    split({{ text }}, ' ')
{%- endmacro %}

{# An array of the numbers from 1 to a positive number. #}
{% macro dq_one_to(last) %}
    {{ return(adapter.dispatch('dq_one_to', 'dq_core')(last)) }}
{% endmacro %}

{% macro default__dq_one_to(last) -%}
    sequence(1, {{ last }})
{%- endmacro %}

{% macro duckdb__dq_one_to(last) -%}
    generate_series(1, {{ last }})
{%- endmacro %}

{% macro bigquery__dq_one_to(last) -%}
    generate_array(1, {{ last }})
{%- endmacro %}

{# A query for a table's rows, once for each item of an array, which is in a further column of that `name`. #}
{% macro dq_unnested(table, array, name) %}
    {{ return(adapter.dispatch('dq_unnested', 'dq_core')(table, array, name)) }}
{% endmacro %}

{% macro default__dq_unnested(table, array, name) -%}
    select *, unnest({{ array }}) as {{ name }} from {{ table }}
{%- endmacro %}

{% macro bigquery__dq_unnested(table, array, name) -%}
    select {{ table }}.*, {{ name }} from {{ table }} cross join unnest({{ array }}) as {{ name }}
{%- endmacro %}
