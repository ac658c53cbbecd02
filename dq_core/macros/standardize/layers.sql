{# A table with the silver rules applied to whatever columns it has: {{ dq_silver(ref('stg_x')) }} #}
{% macro dq_silver(relation) -%}
    {{ dq_core.dq_standardized('silver', relation) }}
{%- endmacro %}

{% macro dq_gold(relation) -%}
    {{ dq_core.dq_standardized('gold', relation) }}
{%- endmacro %}

{# dq reads the plan in the first line, to match values beforehand and to count the changes afterwards. #}
{% macro dq_standardized(layer, relation) -%}
    {{- config(materialized='dq_table' if target.type == 'spark' else 'table') -}}
    {%- set subject = dq_core.dq_subject(relation) -%}
    {%- set rows = dq_core.dq_rule_rows(subject.columns) -%}
    {%- if not subject.columns -%}
        {#- It compiles before its input exists, but must never pass that on uncleaned. -#}
        select dq_found_no_columns from {{ relation }}
    {%- else -%}
        {%- set rules = dq_core.dq_checked_rules(rows) | selectattr('layer', 'eq', layer) | list -%}
        {%- set columns = [] -%}
        {%- for column in subject.columns -%}
            {%- do columns.append(dq_core.dq_column_plan(column, loop.index, dq_core.dq_choose_rule(rules, subject, column))) -%}
        {%- endfor -%}
        {%- set plan = {'domain': subject.domain, 'columns': columns, 'joins': dq_core.dq_match_joins(columns, subject.matches), 'joins_on': 'digest'} -%}
-- dq_plan: {{ tojson(plan) }}
select {{ adapter.dispatch('dq_replaced_columns', 'dq_core')(columns) }}
from {{ relation }} as dq_source
{{ dq_core.dq_match_joins(columns, subject.matches if subject.has_matches else none) }}
    {%- endif -%}
{%- endmacro %}

{% macro default__dq_replaced_columns(columns) -%}
dq_source.*
{%- for column in columns if column.rule %}
    {{ 'replace (' if loop.first }}{{ column.sql }} as {{ dq_core.dq_column(column.name) }}{{ ')' if loop.last else ',' }}
{%- endfor %}
{%- endmacro %}

{# Grouped, so that no join can repeat a row. Before dq has stored matches, values stay as they are.
   It joins on a digest, since the matches of a hidden column do not hold its values. #}
{% macro dq_match_joins(columns, matches) -%}
    {%- for column in columns if column.reference -%}
        left join (
            {%- if matches %}
            select digest as dq_digest_{{ column.position }}, max(matched_to) as dq_match_{{ column.position }}
            from {{ matches }}
            where column_name = {{ dq_core.dq_string(column.name) }} and reference = {{ dq_core.dq_string(column.reference) }}
            group by digest
            {%- else %}
            select '' as dq_digest_{{ column.position }}, '' as dq_match_{{ column.position }}
            {%- endif %}
        ) as dq_matches_{{ column.position }} on dq_digest_{{ column.position }} = {{ dbt.hash(column.match_input) }}
    {% endfor -%}
{%- endmacro %}
