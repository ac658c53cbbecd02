{# The last 400 periods of each grain, for the whole project and for the domains that have rules on the date. #}
select domain_key as domain, kpi_dimension_key as dimension, trend_grain, period_start,
    health, share_clean, tables_unmeasured, rules_scored, rules_total, rules_sampled
from {{ ref('FACT_trend') }}
where domain_key is null
    or domain_key in (select domain_key from {{ ref('FACT_standing_result') }} where date_key = $day_key)
qualify dense_rank() over (partition by trend_grain order by period_start desc) <= 400
order by period_start, trend_grain, domain nulls first, dimension nulls first
