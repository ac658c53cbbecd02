{# For testing a generic test. `cases` selects rows with a boolean must_fail, and `test_sql` is the test's query on
   the table `cases`. Gives a row unless the test returns all the rows that must fail, and no others. #}
{% macro dq_wrong_verdicts(cases, test_sql) %}
    with cases as ({{ cases }}),

    failed as ({{ test_sql }}),

    verdicts as (
        select
            (select count(*) from cases where must_fail) as expected,
            (select count(*) from failed where must_fail) as rightly_failed,
            (select count(*) from failed where not must_fail) as wrongly_failed
    )

    select * from verdicts
    where rightly_failed != expected or wrongly_failed > 0
{% endmacro %}
