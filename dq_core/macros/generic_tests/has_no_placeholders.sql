{# The text must be neither blank nor one of the `values` that stand for nothing, in any letter case. #}
{% test has_no_placeholders(model, column_name, values=[]) %}
    {% if not dq_core.dq_arguments_fit(column_name=column_name, values=values) %}
        {{ return('') }}
    {% endif %}
    select * from {{ model }}
    where lower({{ dq_core.dq_trim(column_name) }}) in (''{% for value in values %}, lower({{ dq_core.dq_string(value) }}){% endfor %})
{% endtest %}
