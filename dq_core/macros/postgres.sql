{# PostgreSQL's versions of the macros in dialect.sql, for the generic tests and the readers of SAP's notation. #}

{% macro postgres__dq_matches(text, pattern) -%}
    ({{ text }}) ~ {{ dq_core.dq_postgres_pattern(pattern) }}
{%- endmacro %}

{% macro postgres__dq_replace_matches(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ dq_core.dq_postgres_pattern(pattern, is_to_replace=true) }}, {{ replacement }}, 'g')
{%- endmacro %}

{# The literal of an RE2 pattern, reworded to mean the same. Whatever cannot be is refused by name. Of two alternatives
   PostgreSQL takes the longer, and not the first, which matters only in replacing. #}
{% macro dq_postgres_pattern(literal, is_to_replace=false) %}
    {% set re, parts = modules.re, [] %}
    {% set classes = {'\\d': '0-9', '\\w': '0-9A-Za-z_', '\\s': '\\t\\n\\f\\r '} %}
    {% if execute and not re.fullmatch("'([^']|'')*'", literal | trim) %}
        {{ exceptions.raise_compiler_error('On PostgreSQL a pattern must be a literal, so matches_pattern_in cannot run.') }}
    {% endif %}
    {% for part in re.findall('(?s)\\[\\^?(?:\\\\.|[^]\\\\])+\\]|\\\\.|\\(\\?.|[*+?}]\\?|.', literal) %}
        {% set plain = re.sub('\\\\[\\Wdwsnrt]', '_', part) %}
        {% set picks = is_to_replace and re.fullmatch('[|]|[*+?}][?]', part) %}
        {% if execute and (picks or re.search('\\\\\\w|^\\(\\?[^:]|\\[[:.=]', plain[1:] if plain[0] == '[' else plain)) %}
            {{ exceptions.raise_compiler_error('PostgreSQL reads ' ~ part ~ ' in a pattern otherwise than RE2 does. Reword the pattern.') }}
        {% endif %}
        {% set whole = '[^\\n]' if part == '.' else '[' ~ part ~ ']' if part in classes else part %}
        {% for piece in re.findall('(?s)\\\\?.', whole) %}
            {% do parts.append(classes.get(piece, piece)) %}
        {% endfor %}
    {% endfor %}
    {{ return(parts | join) }}
{% endmacro %}

{# A cast that fails is an error here, so each of these first looks at the text. #}
{% macro postgres__dq_try_integer(text) -%}
    {%- set digits = "substring(" ~ text ~ " from '^ *([-+]?[0-9]+) *$')" -%}
    case when cast({{ digits }} as numeric) between -9223372036854775808 and 9223372036854775807
        then cast({{ digits }} as bigint)
    end
{%- endmacro %}

{% macro postgres__dq_try_decimal(text, decimals) -%}
    {%- set number = "cast(substring(" ~ text ~ " from '^ *([-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]{1,3})?) *$') as numeric)" -%}
    case when abs(round({{ number }}, {{ decimals }})) < 1e{{ 28 - decimals | int }} then round({{ number }}, {{ decimals }}) end
{%- endmacro %}

{# The day is added to the first of its month, and must not lead out of that. #}
{% macro postgres__dq_try_date(text) -%}
    {%- set month = "substring(" ~ text ~ " from '^(?!0000)([0-9]{4}-(?:0[1-9]|1[0-2]))-[0-9]{2}$')" -%}
    {%- set day = "(cast(" ~ month ~ " || '-01' as date) + cast(substring(" ~ text ~ " from '-([0-9]{2})$') as int) - 1)" -%}
    case when to_char({{ day }}, 'YYYY-MM') = {{ month }} then {{ day }} end
{%- endmacro %}

{% macro postgres__dq_words(text) -%}
    string_to_array({{ text }}, ' ')
{%- endmacro %}

{% macro postgres__dq_one_to(last) -%}
    array(select generate_series(1, {{ last }}))
{%- endmacro %}
