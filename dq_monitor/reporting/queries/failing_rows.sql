{# All failing rows of some results of the date, rule by rule. #}
select rule_key, row_id, row_values, waiver_reason{% if with_row_history %}, life{% endif %}
from $failing_rows as failing
{% if with_row_history %}
left join (
    select quality_rule_key as rule_key, row_id, life
    from {{ ref('FACT_row_life') }}
    where date_key = $day_key and is_failing
) as lives using (rule_key, row_id)
{% endif %}
where run_date = $day and ($is_wanted)
order by rule_key, row_values, row_id
