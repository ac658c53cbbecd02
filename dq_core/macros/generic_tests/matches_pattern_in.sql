{# The whole value must match the RE2 pattern in the column `field` of the table `to`, taken from the row whose
   `key` equals the tested row's column `by`. #}
{% test matches_pattern_in(model, column_name, to, field, key, by) %}
    {% if not dq_core.dq_arguments_fit(column_name=column_name, to=to, field=field, key=key, by=by) %}
        {{ return('') }}
    {% endif %}
    {% set pattern = "'^(?:' || max(patterns." ~ field ~ ") || ')$'" %}
    {% set clauses = 'from ' ~ to ~ ' as patterns where patterns.' ~ key ~ ' = tested.' ~ by %}

    with tested as (select * from {{ model }})

    select * from tested
    where not {{ dq_core.dq_matches_selected('tested.' ~ column_name, pattern, clauses) }}
{% endtest %}
