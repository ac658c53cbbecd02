{# `on` is the type that each needs, and `takes` a pattern for its arguments, each followed by a semicolon. #}
{% macro dq_operations() %}
    {% set text, count, number = '[^;]*;', '[0-9]{1,3};', '-?[0-9]+([.][0-9]+)?;' %}
    {{ return({
        'keep': {},
        'to_text': {},
        'trim': {'on': 'text'},
        'single_spaces': {'on': 'text'},
        'upper': {'on': 'text'},
        'lower': {'on': 'text'},
        'replace': {'on': 'text', 'takes': '[^;]*;[^;]*;', 'example': "('[ .-]', '')"},
        'alpha': {'on': 'text', 'takes': '[1-9][0-9]?;', 'example': '(10)'},
        'if_null': {'takes': text, 'example': "(' ')"},
        'null_if': {'takes': '(' ~ text ~ ')+', 'example': "('N/A', '#')"},
        'null_unless': {'on': 'text', 'takes': text, 'example': "('[0-9]{5}')"},
        'null_before': {'on': 'date', 'takes': '[0-9]{4}-[0-9]{2}-[0-9]{2};', 'example': '(1950-01-01)'},
        'null_outside': {'on': 'number', 'takes': number ~ number, 'example': '(0, 100)'},
        'round': {'on': 'number', 'takes': '[0-9];', 'example': '(2)'},
        'mask': {'on': 'text', 'takes': count, 'example': '(4)'},
        'hash': {'on': 'text'},
        'match': {'on': 'text', 'takes': '\\w+;', 'example': '(countries)'},
    }) }}
{% endmacro %}

{# A column's SQL under the chosen rule, and what dq needs to know of it. #}
{% macro dq_column_plan(column, position, choice) %}
    {% set plan = {'name': column.name, 'position': position, 'sql': 'dq_source.' ~ dq_core.dq_column(column.name)} %}
    {% if not choice %}
        {{ return(plan) }}
    {% endif %}
    {% set rule, value = choice.rule, namespace(type=column.type | lower) %}
    {% for step in rule.steps %}
        {% set needed, kind = dq_core.dq_operations()[step.name].on, dq_core.dq_type_family(value.type) %}
        {% if needed and needed != kind %}
            {{ dq_core.dq_refuse_rules([rule], step.name ~ ' needs a ' ~ needed ~ ' column, and ' ~ column.name ~ ' is ' ~ kind ~ '. Set its column_type.') }}
        {% endif %}
        {% if step.name == 'match' %}
            {% do plan.update({'reference': step.arguments[0], 'match_input': plan.sql}) %}
            {% do plan.update({'sql': 'coalesce(dq_match_' ~ position ~ ', ' ~ plan.sql ~ ')'}) %}
        {% else %}
            {% do plan.update({'sql': dq_core.dq_operation(step.name, step.arguments, plan.sql, value.type, rule) | trim}) %}
        {% endif %}
        {% set value.type = 'text' if step.name == 'to_text' else value.type %}
    {% endfor %}
    {{ return(dict(
        plan,
        sql='(' ~ rule.sql.replace('{value}', '(' ~ plan.sql ~ ')') ~ '\n)' if rule.sql else plan.sql,
        rule=rule.name,
        why=choice.why,
        operations=[rule.operations, rule.sql] | select | join(' | '),
        raw_sql=rule.sql,
        hides=dq_core.dq_has_step(rule, ['mask', 'hash'])
    )) }}
{% endmacro %}

{% macro dq_operation(name, arguments, value, type, rule) -%}
    {%- set space = '[\\s\\pZ\\x{FEFF}\\x{200B}]' -%}
    {%- if name == 'keep' -%}
        {{ value }}
    {%- elif name == 'to_text' -%}
        {{ dq_core.dq_as_text(value, type) }}
    {%- elif name == 'trim' -%}
        nullif({{ dq_core.dq_replace_matches(value, dq_core.dq_string('^' ~ space ~ '+|' ~ space ~ '+$'), "''") }}, '')
    {%- elif name == 'single_spaces' -%}
        {{ dq_core.dq_replace_matches(value, dq_core.dq_string(space ~ '+'), "' '") }}
    {%- elif name == 'upper' -%}
        {#- Here and in `lower`, the letters that the engines would treat differently. -#}
        upper(replace({{ value }}, 'ß', 'SS'))
    {%- elif name == 'lower' -%}
        lower(translate({{ value }}, 'İΣ', 'iσ'))
    {%- elif name == 'replace' -%}
        {{ dq_core.dq_replace_matches(value, dq_core.dq_string(arguments[0]), dq_core.dq_string(arguments[1])) }}
    {%- elif name == 'alpha' -%}
        {{ dq_sap_alpha(value, arguments[0] | int) if dq_sap_alpha is defined else dq_core.dq_sap_alpha(value, arguments[0] | int) }}
    {%- elif name == 'if_null' -%}
        coalesce({{ value }}, {{ dq_core.dq_literal(arguments[0], type, rule) }})
    {%- elif name == 'null_if' -%}
        case when {{ value }} not in (
            {%- for text in arguments %}{{ ', ' if not loop.first }}{{ dq_core.dq_literal(text, type, rule) }}{% endfor -%}
        ) then {{ value }} end
    {%- elif name == 'null_unless' -%}
        case when {{ dq_core.dq_matches(value, dq_core.dq_string('^(?:' ~ arguments[0] ~ ')$')) }} then {{ value }} end
    {%- elif name == 'null_before' -%}
        case when {{ value }} >= {{ dq_core.dq_literal(arguments[0], type, rule) }} then {{ value }} end
    {%- elif name == 'null_outside' -%}
        case when {{ value }} between {{ dq_core.dq_literal(arguments[0], type, rule) }} and {{ dq_core.dq_literal(arguments[1], type, rule) }} then {{ value }} end
    {%- elif name == 'round' -%}
        {{ dq_core.dq_rounded(value, arguments[0], type) }}
    {%- elif name == 'mask' -%}
        {{ dq_core.dq_masked(value, arguments[0] | int) }}
    {%- elif name == 'hash' -%}
        {{ dq_core.dq_keyed_hash(value) }}
    {%- endif -%}
{%- endmacro %}

{# A rule's argument as a value of the column's type. An instant's day starts in UTC, as on BigQuery. #}
{% macro dq_literal(text, type, rule) %}
    {% set kind = dq_core.dq_type_family(type) %}
    {% set forms = {'number': '-?[0-9]+([.][0-9]+)?', 'date': '[0-9]{4}-[0-9]{2}-[0-9]{2}', 'boolean': 'true|false'} %}
    {% if kind != 'text' and not modules.re.fullmatch(forms.get(kind, '$.'), text) %}
        {{ dq_core.dq_refuse_rules([rule], "'" ~ text ~ "' does not fit a column of type " ~ kind ~ '. Set its column_type.') }}
    {% endif %}
    {% set instant = ' 00:00:00+00' if type in ('timestamp', 'timestamp with time zone') else '' %}
    {% set literal = text if kind in ('number', 'boolean') else dq_core.dq_string(text ~ instant) %}
    {# Spark would turn a date into text to meet the literal, and a float into a double. #}
    {{ return('cast(' ~ literal ~ ' as ' ~ type ~ ')' if kind == 'date' or type == 'float' else literal) }}
{% endmacro %}

{# Halves go away from zero. A float is rounded as it is written, so 1.005 is 1.01 on every engine. #}
{% macro dq_rounded(value, places, type) -%}
    {%- if 'int' in type -%}
        {{ value }}
    {%- elif 'numeric' in type or 'decimal' in type -%}
        round({{ value }}, {{ places }})
    {%- else -%}
        coalesce(round({{ dq_core.dq_try_decimal(dbt.cast(value, dbt.type_string()) | trim, 9) }}, {{ places }}), {{ value }})
    {%- endif -%}
{%- endmacro %}

{# Of a value so short that half of it would show, nothing does. #}
{% macro dq_masked(value, shown) -%}
    {%- set kept = 'case when length(' ~ value ~ ') > ' ~ 2 * shown ~ ' then ' ~ shown ~ ' else 0 end' -%}
    {%- set hidden = 'left(' ~ value ~ ', length(' ~ value ~ ') - ' ~ kept ~ ')' -%}
    ({{ dq_core.dq_replace_matches(hidden, dq_core.dq_string('[\\pL\\pN]'), "'*'") }} || right({{ value }}, {{ kept }}))
{%- endmacro %}

{# HMAC-SHA256, in hex. The table holds the key as HMAC's two padded blocks, since SQL cannot work those out. #}
{% macro dq_keyed_hash(text) %}
    {% set pads = [] %}
    {% for name in ('inner_pad', 'outer_pad') %}
        {% do pads.append('(select ' ~ name ~ ' from ' ~ dq_core.dq_hash_key() ~ ' as hash_key)') %}
    {% endfor %}
    {{ return(adapter.dispatch('dq_keyed_hash', 'dq_core')(text, *pads)) }}
{% endmacro %}

{# Neither standard SQL nor dbt has SHA-256, and a weaker hash must not take its place. The pads are in hex. #}
{% macro default__dq_keyed_hash(text, inner_pad, outer_pad) -%}
    {{ exceptions.raise_compiler_error(
        'The hash operation is not known for ' ~ target.type ~ '. Define the macro ' ~ target.type ~ '__dq_keyed_hash.'
    ) }}
{%- endmacro %}

{% macro duckdb__dq_keyed_hash(text, inner_pad, outer_pad) -%}
    sha256(from_hex({{ outer_pad }}) || from_hex(sha256(from_hex({{ inner_pad }}) || encode({{ text }}))))
{%- endmacro %}

{% macro bigquery__dq_keyed_hash(text, inner_pad, outer_pad) -%}
    to_hex(sha256(from_hex({{ outer_pad }}) || sha256(from_hex({{ inner_pad }}) || cast({{ text }} as bytes))))
{%- endmacro %}
