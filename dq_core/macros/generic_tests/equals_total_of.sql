{# The value must be the sum of `amount` over its rows in the table `to` that meet `to_condition`. Without any, that is 0. #}
{% test equals_total_of(model, column_name, to, join_on, amount, tolerance=0, to_condition=none) %}
    {% if not dq_core.dq_arguments_fit(
        column_name=column_name, to=to, join_on=join_on, amount=amount, tolerance=tolerance, to_condition=to_condition
    ) %}
        {{ return('') }}
    {% endif %}
    {% set keys = dq_core.dq_lookup_keys(join_on) %}
    {% set totals %}
        select {{ keys }}, sum(dq_amount) as dq_lookup_total
        from (
            select {{ dq_core.dq_lookup_keys(dq_core.dq_other_keys(join_on), select=true) }}, {{ amount }} as dq_amount
            from {{ to }}
            {% if to_condition %}where true and {{ to_condition }}{% endif %}
        ) as items
        group by {{ keys }}
    {% endset %}
    {% set total = 'coalesce(dq_lookup_total, 0)' %}
    {{ dq_core.dq_rows_by_lookup(
        model, join_on, totals, added={'dq_total': total},
        fails='abs((' ~ column_name ~ ') - ' ~ total ~ ') > ' ~ dq_core.dq_allowed_gap(total, tolerance)
    ) }}
{% endtest %}
