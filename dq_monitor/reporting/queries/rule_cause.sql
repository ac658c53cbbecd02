{# Where the failures of each rule's standing result gather, the strongest first. #}
select causes.quality_rule_key, cause_description as description
from {{ ref('FACT_failure_cause') }} as causes
inner join {{ ref('FACT_standing_result') }} as standing
    on causes.date_key = standing.result_date_key and causes.quality_rule_key = standing.quality_rule_key
where standing.date_key = $day_key
order by cause_rank
