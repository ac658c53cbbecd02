-- A view, since alerts change after the model step.
{{ config(materialized='view') }}

with verdicts as (
    select * from {{ dq_core.dq_history('feedback') }}
    where period_start is null
    qualify row_number() over (partition by alert_number order by given_at desc) = 1
),

findings as (
    select * from {{ dq_core.dq_history('findings') }}
),

last_findings as (
    select * from findings
    where true
    qualify row_number() over (partition by alert_number order by found_at desc) = 1
),

escalations as (
    select * from findings
    where escalation is not null
    qualify row_number() over (partition by alert_number order by found_at desc) = 1
)

select
    alerts.alert_number,
    alerts.rule_key as quality_rule_key,
    alerts.cause_table_name,
    alerts.opened_on,
    closures.closed_on,
    closures.alert_number is null as is_open,
    alerts.message,
    files.file_url,
    last_findings.found_on as last_found_on,
    last_findings.message as last_finding,
    last_files.file_url as last_file_url,
    escalations.found_on as escalated_on,
    escalations.escalation,
    closures.reason as close_reason,
    verdicts.verdict as feedback,
    verdicts.note as feedback_note,
    verdicts.given_by as feedback_by
from {{ dq_core.dq_history('alerts') }} as alerts
left join {{ dq_core.dq_history('closures') }} as closures on alerts.alert_number = closures.alert_number
left join verdicts on alerts.alert_number = verdicts.alert_number
left join last_findings on alerts.alert_number = last_findings.alert_number
left join escalations on alerts.alert_number = escalations.alert_number
-- The file may have been exported only after the alert opened, or been deleted since.
left join {{ ref('FACT_failed_records') }} as files
    on
        alerts.rule_key = files.quality_rule_key
        and {{ dq_core.dq_date_key('alerts.opened_on') }} = files.date_key
left join {{ ref('FACT_failed_records') }} as last_files
    on
        alerts.rule_key = last_files.quality_rule_key
        and {{ dq_core.dq_date_key('last_findings.found_on') }} = last_files.date_key
