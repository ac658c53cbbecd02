{{ config(schema=var('dq_dm_schema', 'DM'), materialized='table') }}

with scans as (
    select
        *,
        first_value(attempt_id) over (partition by date_key order by attempt_number desc) as last_attempt_id
    from ({{ dq_complete_scans() }}) as complete
),

definitions as (
    select * from {{ source('dq_history', 'rule_definitions') }}
),

expired_scans as (
    select distinct scan_attempt_id from {{ source('dq_history', 'expiries') }}
    where part = 'rows'
),

latest_results as (
    select
        results.*,
        scans.date_key,
        scans.last_attempt_id
    from {{ source('dq_history', 'results') }} as results
    inner join scans on results.attempt_id = scans.attempt_id
    qualify
        row_number() over (
            partition by scans.date_key, results.rule_key order by scans.attempt_number desc
        ) = 1
),

own as (
    select
        latest_results.date_key,
        latest_results.rule_key as quality_rule_key,
        latest_results.status,
        latest_results.rows_evaluated,
        latest_results.rows_failed,
        latest_results.rows_skipped,
        latest_results.score,
        as_scanned.threshold,
        as_scanned.weight,
        latest_results.message,
        case
            when expired_scans.scan_attempt_id is null then latest_results.rows_stored else 0
        end as rows_stored,
        latest_results.rows_waived,
        latest_results.sample_percent,
        latest_results.score_low,
        latest_results.score_high,
        latest_results.window_days,
        latest_results.row_key as row_key_columns,
        latest_results.scanner,
        at_end_of_day.rule_key is null as is_withdrawn,
        latest_results.attempt_id
    from latest_results
    inner join definitions as as_scanned
        on latest_results.attempt_id = as_scanned.attempt_id and latest_results.rule_key = as_scanned.rule_key
    left join definitions as at_end_of_day
        on
            latest_results.last_attempt_id = at_end_of_day.attempt_id
            and latest_results.rule_key = at_end_of_day.rule_key
    left join expired_scans on latest_results.attempt_id = expired_scans.scan_attempt_id
),

external_results as (
    {{ dq_external_results() }}
),

facts as (
    select * from own
    union all
    select
        date_key,
        rule_key as quality_rule_key,
        status,
        rows_evaluated,
        rows_failed,
        rows_skipped,
        score,
        threshold,
        1 as weight,
        message,
        0 as rows_stored,
        0 as rows_waived,
        sample_percent,
        null as score_low,
        null as score_high,
        null as window_days,
        null as row_key_columns,
        'external' as scanner,
        false as is_withdrawn,
        null as attempt_id
    from external_results
)

select * from facts
-- An imported rule's old scan may still be running.
qualify
    row_number() over (
        partition by date_key, quality_rule_key order by is_withdrawn, scanner = 'external'
    ) = 1
