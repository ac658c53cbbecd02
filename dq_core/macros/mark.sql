{# A post-hook that gives a table or view the ownership label. dq refuses to replace one that lacks it. #}
{% macro dq_mark() %}
    {{ return(adapter.dispatch('dq_mark', 'dq_core')('view' if model.config.materialized == 'view' else 'table')) }}
{% endmacro %}

{# The label is the end of the comment, as most engines can store it. Warehouse.ownership must look for it there. #}
{% macro default__dq_mark(kind) %}
    comment on {{ kind }} {{ this }} is {{ dq_core.dq_string(dq_core.dq_labelled_comment()) }}
{% endmacro %}

{% macro dq_labelled_comment() %}
    {% set docs = model.description ~ '\n\n' if config.persist_relation_docs() and model.description %}
    {{ return(docs ~ 'Managed by dq-monitor') }}
{% endmacro %}

{# For a table, persist_docs writes its comment after the hook, and would take the label away. #}
{% macro duckdb__alter_relation_comment(relation, comment) %}
    {% if 'dq_mark' in post_hooks | map(attribute='sql') | join %}
        {{ dq_core.default__dq_mark(relation.type) }};
    {% else %}
        {{ dbt.duckdb__alter_relation_comment(relation, comment) }}
    {% endif %}
{% endmacro %}

{# dbt_project.yml sets the label along with the table, unless a model has labels of its own. #}
{% macro bigquery__dq_mark(kind) %}
    {% set labels = model.config.get('labels') or {} %}
    {% if labels.get('managed_by') != 'dq-monitor' %}
        alter {{ kind }} {{ this }} set options (labels = [
            {%- for key, value in labels.items() if key != 'managed_by' -%}
                ({{ dq_core.dq_string(key) }}, {{ dq_core.dq_string(value) }}),
            {% endfor -%}
            ('managed_by', 'dq-monitor')
        ])
    {% endif %}
{% endmacro %}
