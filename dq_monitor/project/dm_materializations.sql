{#- Only the model step's own project has these. DuckDB replaces a relation within a transaction, so the
    drafts, renames and backups of dbt's own materializations would only take time. -#}

{% materialization table, adapter='duckdb' %}
    {{ return(dq_create_or_replace('table')) }}
{% endmaterialization %}

{% materialization view, adapter='duckdb' %}
    {{ return(dq_create_or_replace('view')) }}
{% endmaterialization %}

{% macro dq_create_or_replace(kind) %}
    {% set existing = load_cached_relation(this) %}
    {% call statement('main') %}
        {% if existing and existing.type != kind %}drop {{ existing.type }} {{ existing }};{% endif %}
        create or replace {{ kind }} {{ this }} as (
            {{ compiled_code }}
        );
        {{ dq_mark() }}
    {% endcall %}
    {% do adapter.commit() %}
    {{ return({'relations': [this.incorporate(type=kind)]}) }}
{% endmacro %}
