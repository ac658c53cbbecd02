{# Builds a table so that a failed or killed build leaves the last good one. dbt's own drops that first.

   The rows go into a new version, such as x__dq_0123abcd, and the model's name is a view of the current version.
   warehouse/spark/catalog.py writes dq's other tables in the same way. #}
{% materialization dq_table, adapter='spark', supported_languages=['sql', 'python'] %}
    {# dbt replaces Delta and Iceberg tables at once, and versions cannot share a `location_root`. #}
    {% if model.language != 'sql' or config.get('location_root') or config.get('file_format', 'parquet') != 'parquet' %}
        {{ return(dbt.materialization_table_spark()) }}
    {% endif %}
    {% set existing, view = load_cached_relation(this), this.incorporate(type='view') %}
    {% set version = this.incorporate(path={'identifier': this.identifier ~ '__dq_' ~ invocation_id[:8]}) %}
    {% set in_use = ((existing.information if existing) or '') | lower %}
    {{ run_hooks(pre_hooks) }}
    {% set versions = dq_core.dq_versions_of(this) %}
    {% if '__dq_' in in_use %}
        {% do dq_core.dq_drop_versions(versions | reject('in', in_use)) %}
    {% endif %}
    {% if config.get('contract').enforced %}
        {% do get_assert_columns_equivalent(compiled_code) %}
    {% endif %}
    {# The catalog learns of it before it has rows, so that a kill leaves no files that nobody knows of. #}
    {% call statement('version') %}
        create table {{ version }} using {{ dq_core.dq_file_format() }} {{ options_clause() }} {{ tblproperties_clause() }}
        {{ partition_cols('partitioned by') }} {{ clustered_cols('clustered by') }} {{ comment_clause() }}
        as select * from (
            {{ compiled_code }}
        ) limit 0
    {% endcall %}
    {% call statement('main') %}
        insert into {{ version }} by name select * from (
            {{ compiled_code }}
        )
    {% endcall %}
    {% if existing and not existing.is_view %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {% call statement('swap') %}
        {# `create or replace view` would drop the old one first. #}
        {% if existing and existing.is_view %}alter view {{ view }}{% else %}create view {{ view }} {{ comment_clause() }}{% endif %}
        as select * from {{ version }}
    {% endcall %}
    {% do dq_core.dq_drop_versions(versions) %}
    {% do apply_grants(view, config.get('grants'), should_revoke(existing, full_refresh_mode=true)) %}
    {{ run_hooks(post_hooks) }}
    {{ return({'relations': [view]}) }}
{% endmaterialization %}

{% macro dq_versions_of(relation) %}
    {% set name, versions = relation.identifier | lower ~ '__dq_', [] %}
    {% for row in run_query('show tables in ' ~ relation.schema ~ " like '" ~ name ~ "*'").rows %}
        {% do versions.append(row[1]) if modules.re.fullmatch(name ~ '[0-9a-f]{8}', row[1]) %}
    {% endfor %}
    {{ return(versions) }}
{% endmacro %}

{% macro dq_drop_versions(names) %}
    {% for name in names %}
        {% do run_query('drop table if exists ' ~ this.schema ~ '.' ~ name ~ ' purge') %}
    {% endfor %}
{% endmacro %}

{% macro dq_file_format() %}
    {% set catalog = run_query('set spark.sql.catalog.spark_catalog').rows[0][1] | lower %}
    {{ return(['delta', 'iceberg'] | select('in', catalog) | first or 'parquet') }}
{% endmacro %}

{# The ownership label comes with the table or view, so that no kill can leave one without it. #}
{% macro spark__comment_clause() %}
    {% if 'dq_mark' in post_hooks | map(attribute='sql') | join %}
        comment {{ dq_core.dq_string(dq_core.dq_labelled_comment()) }}
    {% else %}
        {{ dbt.spark__comment_clause() }}
    {% endif %}
{% endmacro %}

{# For a project whose `dispatch` does not name the package. #}
{% macro spark__dq_mark(kind) %}
    {% if 'Managed by dq-monitor' not in comment_clause() %}
        {% set is_view = dq_core.dq_versions_of(this) or kind == 'view' %}
        alter {{ 'view' if is_view else 'table' }} {{ this }}
        set tblproperties ('comment' = {{ dq_core.dq_string(dq_core.dq_labelled_comment()) }})
    {% endif %}
{% endmacro %}

{# dbt's own writes a value into the statement as it is, so that NULL becomes 'None' and a quote breaks it. #}
{% macro spark__load_csv_rows(model, agate_table) %}
    {% set types, statements = [], [] %}
    {% for name in agate_table.column_names %}
        {% do types.append(model.config.get('column_types', {}).get(name) or adapter.convert_type(agate_table, loop.index0)) %}
    {% endfor %}
    {% for rows in agate_table.rows | batch(get_batch_size()) %}
        {% set statement %}
            insert into {{ this.render() }}
            select {% for type in types %}{{ ', ' if not loop.first }}cast(col{{ loop.index }} as {{ type }}){% endfor %}
            from values {% for row in rows %}{{ ',' if not loop.first }}
                ({% for value in row %}{{ ', ' if not loop.first }}{{ 'null' if value is none else dq_core.dq_string(value) }}{% endfor %})
            {%- endfor %}
        {% endset %}
        {% do adapter.add_query(statement, abridge_sql_log=true) %}
        {% do statements.append(statement) %}
    {% endfor %}
    {{ return(statements[0] if statements else '') }}
{% endmacro %}

{% macro spark__dq_exists(relation) %}
    {% set has_schema = run_query('show schemas like ' ~ dq_core.dq_string(relation.schema)).rows %}
    {% set listing = 'show tables in ' ~ relation.schema ~ ' like ' ~ dq_core.dq_string(relation.identifier) %}
    {{ return(has_schema | length > 0 and run_query(listing).rows | length > 0) }}
{% endmacro %}

{# dbt's own list ends before a column whose name starts with #. #}
{% macro spark__dq_columns_of(relation) %}
    {% set columns = [] %}
    {% for row in run_query('describe query select * from ' ~ relation).rows %}
        {% do columns.append({'name': row[0], 'type': row[1]}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
