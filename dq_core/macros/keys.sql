{# Whether the tested row has a value in each of the columns. #}
{% macro dq_has_key(columns) -%}
    {% for column in columns %}{{ ' and ' if not loop.first }}tested.{{ column }} is not null{% endfor %}
{%- endmacro %}

{# Whether two aliased rows agree in each of the columns. #}
{% macro dq_same_key(left, right, columns) -%}
    {% for column in columns %}{{ ' and ' if not loop.first }}{{ left }}.{{ column }} = {{ right }}.{{ column }}{% endfor %}
{%- endmacro %}

{# Whether the table `to` has a row for the tested one. exists_in describes the arguments. #}
{% macro dq_has_match(column_name, to, field, within, to_condition) -%}
    exists (
        select 1
        from (
            select {{ ([field ~ ' as dq_value'] + within) | join(', ') }}
            from {{ to }}
            {#- Spark would read `where (flag)` as an alias with a list of columns. #}
            {% if to_condition %}where true and {{ to_condition }}{% endif %}
        ) as parent
        where parent.dq_value = tested.{{ column_name }}
            {% if within %}and {{ dq_core.dq_same_key('parent', 'tested', within) }}{% endif %}
    )
{%- endmacro %}
