{# A schema is named exactly as configured: DM, not main_DM. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ (custom_schema_name or dq_location(node).schema) | trim }}
{%- endmacro %}

{% macro generate_database_name(custom_database_name, node) -%}
    {{ (custom_database_name or dq_location(node).database) | trim }}
{%- endmacro %}

{# The database and schema of a node that configures none. #}
{% macro dq_location(node) %}
    {{ return(adapter.dispatch('dq_location')(node)) }}
{% endmacro %}

{% macro default__dq_location(node) %}
    {{ return({'database': target.database, 'schema': target.schema}) }}
{% endmacro %}

{# The models in models/<layer>/<domain> go into that domain's own project. #}
{% macro bigquery__dq_location(node) %}
    {% set least_length = 5 if node.version else 4 %}
    {% if node.resource_type != 'model' or node.fqn | length < least_length or node.fqn[1] not in ('staging', 'silver', 'gold') %}
        {{ return(default__dq_location(node)) }}
    {% endif %}
    {% set domain = node.fqn[2] %}
    {% set datasets = var('dq_view_dataset') %}
    {{ return({
        'database': var('dq_domain_project').format(domain=domain, env=target.name),
        'schema': datasets.get(domain, datasets['default']) if node.fqn[1] == 'staging' else node.fqn[1] | upper,
    }) }}
{% endmacro %}
