{# A view must hold each combination of the text `columns` as often as `source_table` does. `columns` is a list,
   or maps the view's names to the source's. `source_condition` repeats the view's filter, if it has one. #}
{% test mirrors_source(model, source_table, columns, source_condition=none) %}
    {% if not dq_core.dq_arguments_fit(source_table=source_table, columns=columns, source_condition=source_condition) %}
        {{ return('') }}
    {% endif %}
    {% set names = columns | list %}

    with both_sides as (
        select {% for name in names %}{{ dq_sap_text(name) if dq_sap_text is defined else dq_core.dq_sap_text(name) }} as {{ name }}, {% endfor %}1 as dq_surplus
        from {{ model }}

        union all

        select {% for name in names %}{{ dq_sap_text(columns[name] if columns is mapping else name) if dq_sap_text is defined else dq_core.dq_sap_text(columns[name] if columns is mapping else name) }}, {% endfor %}-1
        from {{ source_table }}
        {% if source_condition %}where true and {{ source_condition }}{% endif %}
    )

    select {{ names | join(', ') }}, sum(dq_surplus) as surplus_rows
    from both_sides
    group by {{ names | join(', ') }}
    having sum(dq_surplus) != 0
{% endtest %}
