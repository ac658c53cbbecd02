{{ config(materialized=dq_core.dq_table()) }}

with facts as (
    select * from {{ ref('FACT_standing_result') }}
    where result_date_key = date_key
),

attempts as (
    {{ dq_core.dq_complete_attempts(['profile']) }}
)

select
    facts.date_key,
    facts.quality_rule_key,
    causes.cause_rank,
    causes.column_name,
    causes.value,
    causes.is_since,
    causes.rows_failed,
    causes.rows_evaluated,
    1e0 * causes.rows_failed / facts.rows_failed as share_of_failures,
    1e0 * causes.rows_evaluated / facts.rows_evaluated as share_of_rows,
    causes.is_estimate,
    causes.description as cause_description
from {{ dq_core.dq_history('failure_causes') }} as causes
inner join attempts on causes.attempt_id = attempts.attempt_id
inner join facts on causes.scan_attempt_id = facts.attempt_id and causes.rule_key = facts.quality_rule_key
qualify
    rank() over (
        partition by facts.date_key, facts.quality_rule_key order by attempts.attempt_number desc
    ) = 1
