{# Has `dbt test` judge a rule by its `threshold`, as dq does. dbt calls it in a project whose `dispatch` names the package. #}
{% macro default__get_test_sql(main_sql, fail_calc, warn_if, error_if, limit) -%}
    {%- set declared = dq_core.dq_declarations_of(model) if model.test_metadata else {} -%}
    {%- set kind = [model.test_metadata.namespace, model.test_metadata.name] | select | join('.') if declared else '' -%}
    {%- set is_judged = dq_core.dq_judged_rows(kind, model.test_metadata.kwargs) | trim if declared else '' -%}
    {%- if declared.get('threshold') is none or declared.get('scored') is false or not is_judged -%}
        {{ return(dbt.default__get_test_sql(main_sql, fail_calc, warn_if, error_if, limit)) }}
    {%- endif -%}
    {%- set row_condition = model.test_metadata.kwargs.get('row_condition') or 'true' -%}
    {%- set counts_values = model.test_metadata.name in ('unique', 'accepted_values') -%}
    {%- set is_below = 'coalesce(1e0 * (judged + missing - failed) / nullif(judged + missing, 0) < ' ~ '%.15e' | format(declared.threshold) ~ ', false)' -%}
    {%- for cte in model.extra_ctes %}{{ 'with' if loop.first else ',' }} {{ cte.sql }}{% endfor %}
    select failed as failures, {{ is_below }} as should_warn, {{ is_below }} as should_error
    from (
        select {{ 'coalesce(sum(n_records), 0)' if counts_values else 'count(*)' }} as failed,
            {#- These records are judged, but are no rows of the table. #}
            {{ "count(case when dq_difference = 'missing here' then 1 end)" if model.test_metadata.name == 'agrees_with' else 0 }} as missing
        from (
            {{ sql }}
        ) as dq_test
    ) as dq_failed
    cross join (
        select count(*) as judged
        from {{ render(model.test_metadata.kwargs.model) }}
        where ({{ render(is_judged) }}
        ) and ({{ render(row_condition) }}
        )
    ) as dq_judged
{%- endmacro %}

{# The `meta.dq` that a test inherits from its source, table and column, with its own keys last. #}
{% macro dq_declarations_of(test) %}
    {% set table_id = test.attached_node or test.depends_on.nodes | last %}
    {% set table = graph.nodes.get(table_id) or graph.sources.get(table_id) or {'columns': {}, 'config': {}} %}
    {% set metas = [table.get('source_meta'), table.get('meta'), table.config.get('meta')] %}
    {% for name, column in table.columns.items() if name.strip('"`') | lower == (test.column_name or '').strip('"`') | lower %}
        {% do metas.extend([column.meta, column.get('config', {}).get('meta')]) %}
    {% endfor %}
    {% set declared = {} %}
    {% for meta in metas + [test.config.meta] if meta and meta.get('dq') is mapping %}
        {% do declared.update(meta.dq) %}
    {% endfor %}
    {{ return(declared) }}
{% endmacro %}

{# A condition for the rows that a generic test judges, and does not skip for a NULL. It is empty for a test whose rows
   only dq can count. Python renders this macro too, to tell which rules those are. #}
{% macro dq_judged_rows(kind, arguments) %}
    {% set name = kind.removeprefix('dq_core.').removeprefix('dbt.').removeprefix('dbt_expectations.expect_column_') %}
    {% set column = arguments.get('column_name') %}
    {% set filled = {
        'exists_in': [column] + arguments.get('within', []) | list,
        'absent_from': [column] + arguments.get('within', []) | list,
        'sums_to_zero': arguments.get('per'),
        'periods_do_not_overlap': [arguments.get('valid_from')] + arguments.get('per', []) | list,
        'pair_values_A_to_be_greater_than_B': [arguments.get('column_A'), arguments.get('column_B')],
        'pair_values_to_be_equal': [arguments.get('column_A'), arguments.get('column_B')],
    } if name in ('exists_in', 'absent_from', 'sums_to_zero', 'periods_do_not_overlap') or name.startswith('pair_') else {} %}
    {% if name in ('not_null', 'agrees_with', 'values_to_not_be_null', 'values_to_be_null', 'values_to_be_in_set') %}
        true
    {% elif name in (
        'unique', 'accepted_values', 'relationships', 'matches_pattern', 'is_iban', 'is_country_code',
        'avoids_pattern', 'has_no_misspellings', 'has_no_placeholders', 'has_usual_shape', 'equals_total_of',
        'dbt_utils.not_empty_string', 'values_to_not_be_in_set', 'value_lengths_to_equal',
    ) or name.startswith(('values_to_match_', 'values_to_not_match_')) %}
        ({{ column }}) is not null
    {% elif name in ('dbt_utils.accepted_range', 'values_to_be_between', 'value_lengths_to_be_between') %}
        (true{% for key, sign in (('min_value', '>='), ('max_value', '<=')) if arguments.get(key) is not none %}
            and {{ 'length' if 'lengths' in name }}({{ column }}) {{ sign }} ({{ arguments[key] }})
        {% endfor %}) is not null
    {% elif name in filled %}
        ({{ filled[name] | join(') is not null and (') }}) is not null and ({{ arguments.get('from_condition') or 'true' }}
        )
    {% elif name == 'dbt_utils.expression_is_true' %}
        ({{ column or '' }} {{ arguments.get('expression') }}
        ) is not null
    {% elif name == 'meets_condition' %}
        {# In `x is null or x > 0`, dq skips the rows without an x. Of other ways to say so, only dq's parser can tell. #}
        {% set found = modules.re.fullmatch('(?is)((?:\\s*\\w+\\s+is\\s+null\\s+or\\b)*)(.*)', arguments.get('condition') | string) %}
        {% set words = modules.re.findall('\\w+', found[2] | lower) %}
        {% if not words | select('in', ('null', 'isnull', 'notnull')) | list or not (found[1] or 'or' in words or words[0] == 'not') %}
            case when false then false
                {% for guard in found[1].lower().split()[::4] %} when {{ guard }} is null then {{ guard not in words }} {% endfor %}
                else ({{ found[2] }}
                ) is not null
            end
        {% endif %}
    {% endif %}
{% endmacro %}
