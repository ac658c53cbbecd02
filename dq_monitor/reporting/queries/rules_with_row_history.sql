{# The rules that have an earlier result to compare their rows with, each with the scan that DM has for the date. #}
select quality_rule_key, attempt_id
from {{ ref('FACT_standing_result') }}
where date_key = $day_key
    and quality_rule_key in (select quality_rule_key from {{ ref('FACT_standing_result') }} where result_date_key < $day_key)
