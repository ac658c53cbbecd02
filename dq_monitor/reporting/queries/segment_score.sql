{# The 20 segments with the most failing rows, of each rule's standing result. #}
select segments.quality_rule_key, segment_by, segment, segments.rows_evaluated, segments.rows_failed, segments.score,
    count(*) over (partition by segments.quality_rule_key) as segment_count
from {{ ref('FACT_segment_quality') }} as segments
inner join {{ ref('FACT_standing_result') }} as standing
    on segments.date_key = standing.result_date_key and segments.quality_rule_key = standing.quality_rule_key
where standing.date_key = $day_key
qualify row_number() over (partition by segments.quality_rule_key order by segments.rows_failed desc, segment) <= 20
order by segments.rows_failed desc, segment
