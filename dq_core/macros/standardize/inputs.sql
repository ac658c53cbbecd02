{# What standardizing reads from the warehouse and from dbt's graph. A unit test overrides these macros. #}

{% macro dq_subject(relation) %}
    {% if not execute %}
        {{ return({'columns': []}) }}
    {% endif %}
    {% if relation.is_cte %}
        {{ exceptions.raise_compiler_error('An ephemeral model cannot be standardized. Make it a view.') }}
    {% endif %}
    {% set columns = adapter.dispatch('dq_columns_of', 'dq_core')(relation) if dq_core.dq_exists(relation) else [] %}
    {% set matches = this.incorporate(path={'identifier': this.identifier ~ '__matches'}) %}
    {# With --defer, as in a pull request, the matches are those of the table that it stands in for. #}
    {% if model.defer_relation and not dq_core.dq_exists(matches) %}
        {% set deferred = model.defer_relation %}
        {% set matches = api.Relation.create(deferred.database, deferred.schema, deferred.alias ~ '__matches') %}
    {% endif %}
    {{ return({
        'names': [model.name | lower, modules.re.sub('_(silver|gold)$', '', model.name | lower)],
        'domain': dq_core.dq_domain_of(model),
        'columns': columns,
        'matches': matches | string,
        'has_matches': dq_core.dq_exists(matches),
    }) }}
{% endmacro %}

{% macro default__dq_columns_of(relation) %}
    {% set columns = [] %}
    {% for column in get_columns_in_relation(relation) %}
        {% do columns.append({'name': column.name, 'type': column.data_type}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# Whether a table is there now. dbt's cache of that may be older than this step. #}
{% macro dq_exists(relation) %}
    {{ return(adapter.dispatch('dq_exists', 'dq_core')(relation)) }}
{% endmacro %}

{% macro default__dq_exists(relation) %}
    {{ return(get_columns_in_relation(relation) | length > 0) }}
{% endmacro %}

{% macro duckdb__dq_exists(relation) %}
    {% set query %}
        select 1 from information_schema.tables
        where lower(table_catalog) = lower({{ dq_core.dq_string(relation.database) }})
            and lower(table_schema) = lower({{ dq_core.dq_string(relation.schema) }})
            and lower(table_name) = lower({{ dq_core.dq_string(relation.identifier) }})
    {% endset %}
    {{ return(run_query(query).rows | length > 0) }}
{% endmacro %}

{# The rows of both seeds. They are not read for a table that has no `columns` yet. #}
{% macro dq_rule_rows(columns) %}
    {% set rows = [] %}
    {% for seed in [ref('standardization_rules'), ref('standardization_defaults')] %}
        {% set is_explicit = loop.first %}
        {% for stored in (run_query('select * from ' ~ seed).rows if columns else []) %}
            {% set row = {'is_default': not is_explicit} %}
            {% for name, value in stored.items() if value is not none %}
                {% do row.update({name | trim | lower: value | string | trim}) %}
            {% endfor %}
            {% do rows.append(row) if row.values() | select('string') | select | list %}
        {% endfor %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}

{# The one-row table into which dq binds the secret. #}
{% macro dq_hash_key() -%}
    {{ api.Relation.create(target.get('database'), var('dq_schema_prefix', '') ~ 'DQ_SECRETS', 'hash_key') }}
{%- endmacro %}

{# As declared. Otherwise a silver or gold table has that of its input, and any other its default. #}
{% macro dq_domain_of(node) %}
    {% set declared = ((node.config.meta or {}).get('dq') or {}).get('domain') %}
    {% set macros = (node.depends_on or {}).get('macros', []) | join(' ') %}
    {% if declared or not modules.re.search('[.]dq_(silver|gold)( |$)', macros) %}
        {{ return(declared or dq_core.dq_default_domain(node)) }}
    {% endif %}
    {% for id in node.depends_on.nodes if not modules.re.fullmatch('seed[.].*[.]standardization_(rules|defaults)', id) %}
        {{ return(dq_core.dq_domain_of(graph.nodes.get(id) or graph.sources[id])) }}
    {% endfor %}
{% endmacro %}

{# Its group, its package, its source or its innermost folder: the first that is not a layer's name. dq itself
   must come to the same, in project/node_settings.py. #}
{% macro dq_default_domain(node) %}
    {% set layer = '(?i)[0-9_]*(sources?|raw|landing|base|stg|stage|staging|int|intermediate|core|marts?|tmp|temp|bronze|silver|gold)' %}
    {% set path = node.fqn[1:-1] if node.get('version') is none else node.fqn[1:-2] %}
    {% set choices = [node.config.get('group'), node.fqn[0] if node.fqn[0] != project_name else none] + path[::-1] %}
    {% for name in choices if name and not modules.re.fullmatch(layer, name) %}
        {{ return(name) }}
    {% endfor %}
    {{ return(node.fqn[0]) }}
{% endmacro %}
