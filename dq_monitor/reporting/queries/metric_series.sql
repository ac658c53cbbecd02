{# The last 180 periods of each monitor's series. Those with the latest incidents come first, and then the largest.
   A monitor gets up to 8 series, and fewer if all monitors together would have over 800. #}
with recent as (
    select quality_rule_key, coalesce(segment, '') as segment, period_start, row_count,
        value, expected, lower_bound, upper_bound, value_before_correction,
        case when is_corrected then 'corrected' else verdict end as verdict
    from {{ ref('FACT_metric') }}
    where true
    qualify dense_rank() over (partition by quality_rule_key order by period_start desc) <= 180
),

series as (
    select quality_rule_key, segment, count(*) over (partition by quality_rule_key) as series_count,
        row_number() over (
            partition by quality_rule_key
            order by max(case when verdict in ('anomaly', 'corrected') then period_start end) desc nulls last, sum(row_count) desc, segment
        ) as place
    from recent
    group by quality_rule_key, segment
)

select quality_rule_key, segment, series_count, period_start, value, expected, lower_bound, upper_bound, verdict,
    value_before_correction
from recent
inner join series using (quality_rule_key, segment)
where place = 1 or (place <= 8 and place * (select count(distinct quality_rule_key) from series) <= 800)
order by quality_rule_key, place, period_start
