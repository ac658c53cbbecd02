{# dbt takes these two for the package's own models. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ dq_core.default__generate_schema_name(custom_schema_name, node) }}
{%- endmacro %}

{% macro generate_database_name(custom_database_name, node) -%}
    {{ return(dq_core.default__generate_database_name(custom_database_name, node)) }}
{%- endmacro %}

{# And these two for all of a project whose `dispatch` names the package.
   A schema is named exactly as configured: DM, not main_DM. A pull request builds into its own schema only. #}
{% macro default__generate_schema_name(custom_schema_name, node) -%}
    {{ (var('dq_pull_request_schema', none) or custom_schema_name or dq_core.dq_location(node).schema) | trim }}
{%- endmacro %}

{% macro default__generate_database_name(custom_database_name, node) -%}
    {%- set usual = custom_database_name or dq_core.dq_location(node).database -%}
    {%- set name = target.get('database') if var('dq_pull_request_schema', none) else usual -%}
    {#- Spark has schemas only. -#}
    {{ return(name | trim if name else none) }}
{%- endmacro %}

{# The database and schema of a node that configures none. #}
{% macro dq_location(node) %}
    {# Another project's models/dm may be a data mart of its own, which must stay where it is. #}
    {% set packages = ['dq_core', project_name] if var('dq_models_dm_in_dm', false) else ['dq_core'] %}
    {% if node.resource_type == 'model' and node.fqn[0] in packages and node.fqn[1:-1][:1] == ['dm'] %}
        {% set schema = var('dq_dm_schema', dq_core.dq_dm_schemas().get(target.name, 'DM')) %}
        {{ return({'database': target.get('database'), 'schema': schema}) }}
    {% endif %}
    {{ return(adapter.dispatch('dq_location', 'dq_core')(node)) }}
{% endmacro %}

{% macro default__dq_location(node) %}
    {{ return({'database': target.get('database'), 'schema': target.schema}) }}
{% endmacro %}

{# The models in models/<layer>/<domain> go into that domain's own project. #}
{% macro bigquery__dq_location(node) %}
    {% set least_length = 5 if node.version else 4 %}
    {% if node.resource_type != 'model' or node.fqn | length < least_length or node.fqn[1] not in ('staging', 'silver', 'gold') %}
        {{ return(dq_core.default__dq_location(node)) }}
    {% endif %}
    {% set domain = node.fqn[2] %}
    {% set datasets = var('dq_view_dataset') %}
    {{ return({
        'database': var('dq_domain_project').format(domain=domain, env=target.name),
        'schema': datasets.get(domain, datasets['default']) if node.fqn[1] == 'staging' else node.fqn[1] | upper,
    }) }}
{% endmacro %}

{# For `dbt run-operation`, before a pull request is built. A project's own generate_schema_name may ignore the variable. #}
{% macro dq_start_pull_request() %}
    {% set place = [target.get('database'), var('dq_pull_request_schema')] %}
    {% for node in graph.nodes.values() if node.resource_type in ('model', 'seed') and [node.database, node.schema] != place %}
        {{ exceptions.raise_compiler_error(
            node.name ~ ' would be built into ' ~ node.database ~ '.' ~ node.schema ~ ', and not into ' ~ place | join('.')
            ~ ". Have your generate_schema_name and generate_database_name follow var('dq_pull_request_schema')."
        ) }}
    {% endfor %}
    {% do dq_core.dq_drop_pull_request_schema() %}
{% endmacro %}

{# For `dbt run-operation`. It drops no schema that is not named like a pull request's. #}
{% macro dq_drop_pull_request_schema() %}
    {% set name = var('dq_pull_request_schema') %}
    {% if not modules.re.fullmatch('dq_pr_[0-9]+', name) %}
        {{ exceptions.raise_compiler_error('The schema of a pull request is named as in dq_pr_12, and ' ~ name ~ ' is not.') }}
    {% endif %}
    {% do adapter.drop_schema(api.Relation.create(target.get('database'), name)) %}
{% endmacro %}
