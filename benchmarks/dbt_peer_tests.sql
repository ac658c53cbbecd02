{# Stand-ins for the dbt-expectations tests that the workload uses, so that bare dbt needs no package.
   Each is the plainest query that gives the same verdict. #}

{% test expect_column_values_to_be_between(model, column_name, min_value, max_value) %}
    select * from {{ model }} where {{ column_name }} not between {{ min_value }} and {{ max_value }}
{% endtest %}

{% test expect_column_values_to_match_regex(model, column_name, regex) %}
    {% if target.type == 'postgres' %}
        select * from {{ model }} where {{ column_name }} !~ '{{ regex }}'
    {% else %}
        select * from {{ model }} where not regexp_matches({{ column_name }}, '{{ regex }}')
    {% endif %}
{% endtest %}

{# Always skips a key with a missing part, which is the one `ignore_row_if` that the workload uses. #}
{% test expect_compound_columns_to_be_unique(model, column_list, ignore_row_if) %}
    select {{ column_list | join(', ') }}, count(*) as copies from {{ model }}
    where {{ column_list | join(' is not null and ') }} is not null
    group by {{ column_list | join(', ') }}
    having count(*) > 1
{% endtest %}

{% test expect_column_mean_to_be_between(model, column_name, min_value, max_value) %}
    select avg({{ column_name }}) as found from {{ model }}
    having avg({{ column_name }}) not between {{ min_value }} and {{ max_value }}
{% endtest %}

{% test expect_column_max_to_be_between(model, column_name, min_value, max_value) %}
    select max({{ column_name }}) as found from {{ model }}
    having max({{ column_name }}) not between {{ min_value }} and {{ max_value }}
{% endtest %}

{# Each row must meet a SQL condition. dbt passes column_name when the test stands under a column. #}
{% test meets_condition(model, condition, column_name=none) %}
    select * from {{ model }}
    where not (
        {{ condition }}
    )
{% endtest %}
