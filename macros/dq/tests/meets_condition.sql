{# Each row must meet a SQL condition. dbt passes column_name when the test stands under a column. #}
{% test meets_condition(model, condition, column_name=none) %}
    select * from {{ model }}
    where not (
        {{ condition }}
    )
{% endtest %}
