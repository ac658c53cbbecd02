{# The opposite of exists_in, with the same arguments: the table `to` must have no such row. #}
{% test absent_from(model, column_name, to, field=none, within=[], from_condition=none, to_condition=none) %}
    {% if not dq_arguments_fit(
        column_name=column_name, to=to, field=column_name if field is none else field,
        within=within, from_condition=from_condition, to_condition=to_condition
    ) %}
        {{ return('') }}
    {% endif %}
    with tested as (select * from {{ model }})

    select * from tested
    where case
        when {{ dq_has_key([column_name] + within) }} and ({{ from_condition or 'true' }})
            then {{ dq_has_match(column_name, to, field or column_name, within, to_condition) }}
    end
{% endtest %}
