{# For a raw extract: each of the text columns in `dates` and `numbers` must be empty or readable, since a
   staging view shows an unreadable value as NULL. #}
{% test has_readable_values(model, dates=[], numbers=[]) %}
    {% if not dq_core.dq_arguments_fit(dates=dates, numbers=numbers) %}
        {{ return('') }}
    {% endif %}
    {% if execute and not dates and not numbers %}
        {{ exceptions.raise_compiler_error('has_readable_values needs a list of columns in dates or numbers.') }}
    {% endif %}

    select * from {{ model }}
    where
        {% for column in dates %}
            {{ 'or' if not loop.first }} (
                coalesce({{ dq_core.dq_trim(column) }}, '') not in ('', '00000000') and {{ dq_sap_date(column) if dq_sap_date is defined else dq_core.dq_sap_date(column) }} is null
            )
        {% endfor %}
        {% for column in numbers %}
            {{ 'or' if dates or not loop.first }} (
                coalesce({{ dq_core.dq_trim(column) }}, '') != '' and {{ dq_sap_number(column) if dq_sap_number is defined else dq_core.dq_sap_number(column) }} is null
            )
        {% endfor %}
{% endtest %}
