{# At least a `share` of the values must have the value's shape, in which Ab-12 is Aa-99. Unlike a pattern, it puts
   nothing about the values into the project's files. #}
{% test has_usual_shape(model, column_name, share=0.04) %}
    {% if not dq_core.dq_arguments_fit(column_name=column_name, share=share) %}
        {{ return('') }}
    {% endif %}
    {% set shape = dq_core.dq_shape(column_name) %}
    {% set shares %}
        select shape as dq_lookup_key_0, 1e0 * times / sum(times) over () as dq_lookup_share
        from (
            select shape, count(*) as times from (select {{ shape }} as shape from {{ model }}) as shapes
            where shape is not null
            group by shape
        ) as counted
    {% endset %}
    {{ dq_core.dq_rows_by_lookup(model, [shape], shares, fails='dq_lookup_share < ' ~ share) }}
{% endtest %}

{% macro dq_shape(text) -%}
    translate({{ text }}, 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789', '{{ 'A' * 26 ~ 'a' * 26 ~ '9' * 10 }}')
{%- endmacro %}
