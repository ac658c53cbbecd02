{# The commonest failing values of some results of the date. #}
select rule_key, failing_value
from (
    select rule_key, failing_value, row_number() over (partition by rule_key order by times desc, failing_value) as place
    from (
        select rule_key, failing_value, count(*) as times
        from (select rule_key, $value as failing_value from $failing_rows as failing where run_date = $day and ($is_wanted)) as picked
        where failing_value is not null
        group by rule_key, failing_value
    ) as counted
) as placed
where place <= $most
