{# Rows that agree in the `columns` must have the same value. Where more than half of them have one, the others fail,
   empty ones too. Where there is no such majority, all fail. #}
{% test is_determined_by(model, column_name, columns) %}
    {% if not dq_core.dq_arguments_fit(column_name=column_name, columns=columns) %}
        {{ return('') }}
    {% endif %}
    {% set keys = dq_core.dq_lookup_keys(columns) %}
    {% set majorities %}
        select {{ keys }}, max(case when 2 * votes > voters then choice end) as dq_lookup_usual, max(votes) as dq_lookup_votes
        from (
            select *, sum(votes) over (partition by {{ keys }}) as voters
            from (
                select {{ keys }}, choice, count(*) as votes
                from (select {{ dq_core.dq_lookup_keys(columns, select=true) }}, {{ column_name }} as choice from {{ model }}) as pairs
                where choice is not null
                group by {{ keys }}, choice
            ) as counted
        ) as totalled
        group by {{ keys }}
    {% endset %}
    {{ dq_core.dq_rows_by_lookup(
        model, columns, majorities,
        fails='case when dq_lookup_votes is not null then coalesce((' ~ column_name ~ ') != dq_lookup_usual, true) end',
        suggestion='case when dq_lookup_votes > 1 then dq_lookup_usual end'
    ) }}
{% endtest %}
