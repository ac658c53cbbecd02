{# No other row may describe the same person or company. dq finds those that are written differently, with Splink. SQL
   cannot, so under bare dbt only rows fail that agree in all the `columns`, apart from case, spaces and punctuation. #}
{% test has_no_duplicates(model, columns, within=[], column_name=none) %}
    {% if not dq_core.dq_arguments_fit(columns=columns, within=within) %}
        {{ return('') }}
    {% endif %}
    {% set texts, signs = [], dq_core.dq_string('[ .,&/()+-]') %}
    {% for column in columns %}
        {% set text = 'lower(cast(' ~ column ~ ' as ' ~ dbt.type_string() ~ '))' %}
        {% do texts.append("nullif(" ~ dq_core.dq_replace_matches(text, signs, "''") ~ ", '')") %}
    {% endfor %}
    select /* dq_duplicates */ *
    from (
        select *, count(*) over (partition by {{ (within + texts) | join(', ') }}) as dq_copies from {{ model }}
    ) as counted
    where dq_copies > 1 and coalesce({{ texts | join(', ') }}, null) is not null
{% endtest %}
