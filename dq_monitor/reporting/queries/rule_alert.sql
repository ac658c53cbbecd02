{# Each rule's ten newest alerts. An open one is always the newest. #}
select quality_rule_key, alert_number, cause_table_name, opened_on, closed_on, message, close_reason,
    feedback, feedback_note
from {{ ref('FACT_alert') }}
where true
qualify row_number() over (partition by quality_rule_key order by alert_number desc) <= 10
order by alert_number desc
