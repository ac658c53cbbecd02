{# The short names of the package dq_core's tests and macros: `is_iban` for `dq_core.is_iban`.
   An upgrade replaces the package, and leaves this file alone. To change one of them, write its body here. #}

{% test absent_from(model, column_name, to, field=none, within=[], from_condition=none, to_condition=none) -%}
    {{ dq_core.test_absent_from(model, column_name, to, field, within, from_condition, to_condition) }}
{%- endtest %}

{% test agrees_with(model, to, join_on, columns, tolerances={}, to_condition=none, column_name=none) -%}
    {{ dq_core.test_agrees_with(model, to, join_on, columns, tolerances, to_condition, column_name) }}
{%- endtest %}

{% test avoids_pattern(model, column_name, pattern) -%}
    {{ dq_core.test_avoids_pattern(model, column_name, pattern) }}
{%- endtest %}

{% test equals_total_of(model, column_name, to, join_on, amount, tolerance=0, to_condition=none) -%}
    {{ dq_core.test_equals_total_of(model, column_name, to, join_on, amount, tolerance, to_condition) }}
{%- endtest %}

{% test exists_in(model, column_name, to, field=none, within=[], from_condition=none, to_condition=none) -%}
    {{ dq_core.test_exists_in(model, column_name, to, field, within, from_condition, to_condition) }}
{%- endtest %}

{% test has_no_duplicates(model, columns, within=[], column_name=none) -%}
    {{ dq_core.test_has_no_duplicates(model, columns, within, column_name) }}
{%- endtest %}

{% test has_no_misspellings(model, column_name, allowed=[]) -%}
    {{ dq_core.test_has_no_misspellings(model, column_name, allowed) }}
{%- endtest %}

{% test has_no_placeholders(model, column_name, values=[]) -%}
    {{ dq_core.test_has_no_placeholders(model, column_name, values) }}
{%- endtest %}

{% test has_readable_values(model, dates=[], numbers=[]) -%}
    {{ dq_core.test_has_readable_values(model, dates, numbers) }}
{%- endtest %}

{% test has_recent_rows(model, column_name, days) -%}
    {{ dq_core.test_has_recent_rows(model, column_name, days) }}
{%- endtest %}

{% test has_usual_magnitude(model, column_name, per, factor=5) -%}
    {{ dq_core.test_has_usual_magnitude(model, column_name, per, factor) }}
{%- endtest %}

{% test has_usual_shape(model, column_name, share=0.04) -%}
    {{ dq_core.test_has_usual_shape(model, column_name, share) }}
{%- endtest %}

{% test is_country_code(model, column_name) -%}
    {{ dq_core.test_is_country_code(model, column_name) }}
{%- endtest %}

{% test is_determined_by(model, column_name, columns) -%}
    {{ dq_core.test_is_determined_by(model, column_name, columns) }}
{%- endtest %}

{% test is_iban(model, column_name) -%}
    {{ dq_core.test_is_iban(model, column_name) }}
{%- endtest %}

{% test matches_pattern(model, column_name, pattern) -%}
    {{ dq_core.test_matches_pattern(model, column_name, pattern) }}
{%- endtest %}

{% test matches_pattern_in(model, column_name, to, field, key, by) -%}
    {{ dq_core.test_matches_pattern_in(model, column_name, to, field, key, by) }}
{%- endtest %}

{% test meets_condition(model, condition, column_name=none) -%}
    {{ dq_core.test_meets_condition(model, condition, column_name) }}
{%- endtest %}

{% test meets_condition_with(model, to, join_on, condition, column_name=none) -%}
    {{ dq_core.test_meets_condition_with(model, to, join_on, condition, column_name) }}
{%- endtest %}

{% test mirrors_source(model, source_table, columns, source_condition=none) -%}
    {{ dq_core.test_mirrors_source(model, source_table, columns, source_condition) }}
{%- endtest %}

{% test periods_do_not_overlap(model, valid_from, valid_to, per) -%}
    {{ dq_core.test_periods_do_not_overlap(model, valid_from, valid_to, per) }}
{%- endtest %}

{% test returns_no_rows(model, query, column_name=none) -%}
    {{ dq_core.test_returns_no_rows(model, query, column_name) }}
{%- endtest %}

{% test sums_to_zero(model, amount, per, tolerance=0) -%}
    {{ dq_core.test_sums_to_zero(model, amount, per, tolerance) }}
{%- endtest %}

{% macro dq_today() -%}
    {{ dq_core.dq_today() }}
{%- endmacro %}

{% macro dq_now() -%}
    {{ dq_core.dq_now() }}
{%- endmacro %}

{% macro dq_silver(relation) -%}
    {{ dq_core.dq_silver(relation) }}
{%- endmacro %}

{% macro dq_gold(relation) -%}
    {{ dq_core.dq_gold(relation) }}
{%- endmacro %}

{% macro dq_sap_text(column) -%}
    {{ dq_core.dq_sap_text(column) }}
{%- endmacro %}

{% macro dq_sap_date(column) -%}
    {{ dq_core.dq_sap_date(column) }}
{%- endmacro %}

{% macro dq_sap_number(column, decimals=2) -%}
    {{ dq_core.dq_sap_number(column, decimals) }}
{%- endmacro %}

{% macro dq_sap_alpha(column, length=10) -%}
    {{ dq_core.dq_sap_alpha(column, length) }}
{%- endmacro %}

{% macro dq_sap_amount(amount, currency_decimals) -%}
    {{ dq_core.dq_sap_amount(amount, currency_decimals) }}
{%- endmacro %}

{% macro dq_column(name) -%}
    {{ dq_core.dq_column(name) }}
{%- endmacro %}

{% macro dq_mark() -%}
    {{ dq_core.dq_mark() }}
{%- endmacro %}

{# On Spark, dbt drops a table before it builds the new one. This keeps the last good one. #}
{% materialization table, adapter='spark', supported_languages=['sql', 'python'] %}
    {{ return(dq_core.materialization_dq_table_spark()) }}
{% endmaterialization %}
