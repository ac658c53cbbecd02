{# Rows that agree in the `columns` must have the same value. Where more than half of them have one, the others fail,
   empty ones too. Where there is no such majority, all fail. #}
{% test is_determined_by(model, column_name, columns) %}
    {% if not dq_core.dq_arguments_fit(column_name=column_name, columns=columns) %}
        {{ return('') }}
    {% endif %}
    {# Unlike the value itself, it can be joined on where it is NULL. #}
    {% set spelling = "coalesce('=' || cast(" ~ column_name ~ ' as ' ~ dbt.type_string() ~ "), '')" %}
    {% set group, keys = dq_core.dq_lookup_keys(columns), dq_core.dq_lookup_keys(columns | list + [spelling]) %}
    {% set verdicts %}
        select
            {{ keys }},
            case when voters > 0 then 2 * votes <= voters end as dq_lookup_fails,
            {#- A value that several rows agree on may be right too. If it is right for another group, the wrong one may
                as well be in the `columns`. #}
            case when votes < 3 and count(sure_choice) over (partition by dq_lookup_key_{{ columns | length }}) = 0
                then max(sure_choice) over (partition by {{ group }})
            end as dq_lookup_usual
        from (
            select *, case when 2 * votes > voters and votes > 1 then choice end as sure_choice
            from (
                select *, sum(votes) over (partition by {{ group }}) as voters
                from (
                    select {{ keys }}, max(choice) as choice, count(choice) as votes
                    from (
                        select {{ dq_core.dq_lookup_keys(columns | list + [spelling], select=true) }}, {{ column_name }} as choice
                        from {{ model }}
                    ) as pairs
                    group by {{ keys }}
                ) as counted
            ) as totalled
        ) as chosen
    {% endset %}
    {{ dq_core.dq_rows_by_lookup(
        model, columns | list + [spelling], verdicts, 'dq_lookup_fails', added={'dq_suggestion': 'dq_lookup_usual'}
    ) }}
{% endtest %}
