{# A number's size must be within a `factor` of the median of the rows that agree in the `per` columns. Zero is skipped,
   and so is a group of fewer than three numbers. #}
{% test has_usual_magnitude(model, column_name, per, factor=5) %}
    {% if not dq_core.dq_arguments_fit(column_name=column_name, per=per, factor=factor) %}
        {{ return('') }}
    {% endif %}
    {% set keys = dq_core.dq_lookup_keys(per) %}
    {% set medians %}
        select {{ keys }}, amount as dq_lookup_usual
        from (
            select
                *,
                row_number() over (partition by {{ keys }} order by abs(amount), amount) as place,
                count(*) over (partition by {{ keys }}) as amounts
            from (select {{ dq_core.dq_lookup_keys(per, select=true) }}, {{ column_name }} as amount from {{ model }}) as pairs
            where amount != 0
        ) as placed
        where amounts >= 3 and 2 * place - amounts in (0, 1)
    {% endset %}
    {% set ratio = '(1e0 * nullif(' ~ column_name ~ ', 0) / dq_lookup_usual)' %}
    {% set digits = 'ln(abs(' ~ ratio ~ ')) / ln(10)' %}
    {# Only a slipped decimal point tells the right number. #}
    {{ dq_core.dq_rows_by_lookup(
        model, per, medians,
        fails='abs(' ~ digits ~ ') > ln(' ~ factor ~ ') / ln(10) + 1e-9',
        added={'dq_suggestion': 'case when ' ~ ratio ~ ' > 0 and abs(' ~ digits ~ ' - round(' ~ digits ~ ')) < 1e-9 then dq_lookup_usual end'}
    ) }}
{% endtest %}
