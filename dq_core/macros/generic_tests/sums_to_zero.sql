{# The SQL expression `amount` must add up to zero in each group of the `per` columns. All rows of a group that
   does not balance fail. #}
{% test sums_to_zero(model, amount, per, tolerance=0) %}
    {% if not dq_core.dq_arguments_fit(amount=amount, per=per, tolerance=tolerance) %}
        {{ return('') }}
    {% endif %}
    with tested as (select * from {{ model }})

    select * from tested
    where {{ dq_core.dq_has_key(per) }}
        and exists (
            select 1
            from (
                select {{ per | join(', ') }}
                from {{ model }}
                group by {{ per | join(', ') }}
                having abs(sum({{ amount }})) > {{ dq_core.dq_allowed_gap('sum(abs(' ~ amount ~ ')) / 2', tolerance) }}
            ) as unbalanced
            where {{ dq_core.dq_same_key('unbalanced', 'tested', per) }}
        )
{% endtest %}
