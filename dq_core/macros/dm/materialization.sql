{# How DM's tables are materialized: as `table`, but more quickly on DuckDB, and more safely on Spark. #}
{% macro dq_table() %}
    {{ return('dq_table' if target.type in ('duckdb', 'spark') else 'table') }}
{% endmacro %}

{# DuckDB replaces a table within a transaction, so dbt's drafts, renames and backups would only double the time. #}
{% materialization dq_table, adapter='duckdb' %}
    {% set existing, relation = load_cached_relation(this), this.incorporate(type='table') %}
    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks) }}
    {% call statement('main') %}
        {% if existing and existing.is_view %}drop view {{ existing }};{% endif %}
        create or replace table {{ relation }} as (
            {{ compiled_code }}
        );
    {% endcall %}
    {{ run_hooks(post_hooks) }}
    {% do persist_docs(relation, model) %}
    {% do adapter.commit() %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}
