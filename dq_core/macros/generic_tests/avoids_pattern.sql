{# An RE2 pattern must occur nowhere in the value. #}
{% test avoids_pattern(model, column_name, pattern) %}
    {% if not dq_core.dq_arguments_fit(column_name=column_name, pattern=pattern) %}
        {{ return('') }}
    {% endif %}
    select * from {{ model }}
    where {{ dq_core.dq_matches(column_name, dq_core.dq_string(pattern)) }}
{% endtest %}
