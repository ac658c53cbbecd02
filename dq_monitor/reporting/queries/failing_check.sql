{# The rules that FACT_health counts in checks_failed, with dq's default checks first. #}
select rules.table_name, rule_name, message
from {{ ref('FACT_standing_result') }} as results
inner join {{ ref('DIM_quality_rule') }} as rules using (quality_rule_key)
where date_key = $day_key and status = 'fail' and (rows_evaluated is null or table_id is null)
    and results.layer not in ('silver', 'gold')
order by not results.is_default_check, rule_name
