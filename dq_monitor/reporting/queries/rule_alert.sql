{# Each rule's ten newest alerts, also of a rule that has left the project. An open one is always the newest. #}
select
    alerts.quality_rule_key as rule_key,
    coalesce(rules.rule_name, opened.rule_name) as rule_name,
    coalesce(rules.rule_description, '') as description,
    coalesce(rules.table_name, opened.table_name) as table_name,
    coalesce(rules.domain_key, opened.domain) as domain,
    case when rules.quality_rule_key is null then opened.owner else rules.owner end as owner,
    alerts.alert_number, alerts.cause_table_name, alerts.opened_on, closed_on, alerts.message,
    last_found_on, last_finding, escalated_on, escalation, close_reason, feedback, feedback_note
from {{ ref('FACT_alert') }} as alerts
inner join $alerts as opened on alerts.alert_number = opened.alert_number
left join {{ ref('DIM_quality_rule') }} as rules on alerts.quality_rule_key = rules.quality_rule_key
where true
qualify row_number() over (partition by alerts.quality_rule_key order by alerts.alert_number desc) <= 10
order by alerts.alert_number desc
