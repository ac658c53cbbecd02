{{ config(materialized=dq_core.dq_table()) }}

with scans as (
    {{ dq_core.dq_complete_scans() }}
),

measurements as (
    select
        stored.*,
        scans.attempt_number
    from {{ dq_core.dq_history('metrics') }} as stored
    inner join scans on stored.attempt_id = scans.attempt_id
),

-- A monitor that measures something else has begun a new series.
declarations as (
    select
        rule_key,
        declaration,
        row_number() over (partition by rule_key order by max(attempt_number) desc) as recency
    from measurements
    group by rule_key, declaration
),

series as (
    select * from declarations
    where recency = 1
),

-- Few periods are ever stored twice, so only those are sorted out.
revised as (
    select
        rule_key,
        declaration,
        segment,
        period_start,
        max(attempt_number) as last_attempt_number,
        min(case when verdict = 'anomaly' then attempt_number end) as first_anomaly_number
    from measurements
    group by rule_key, declaration, segment, period_start
    having count(*) > 1
),

revisions as (
    select
        revised.*,
        seen.row_count,
        seen.value,
        seen.buckets
    from revised
    left join measurements as seen
        on
            revised.rule_key = seen.rule_key
            and revised.segment = seen.segment
            and revised.period_start = seen.period_start
            and revised.first_anomaly_number = seen.attempt_number
),

latest as (
    select
        measurements.*,
        revisions.value as first_value_seen,
        cast(measurements.period_start as {{ dq_core.dq_type_local_time() }}) as local_start,
        -- Feedback clears an anomaly too, but leaves the data as it was.
        revisions.first_anomaly_number is not null and measurements.verdict != 'anomaly' and (
            revisions.row_count != measurements.row_count
            or coalesce(
                revisions.buckets != measurements.buckets, revisions.value is distinct from measurements.value
            )
        ) as is_corrected
    from measurements
    inner join series
        on measurements.rule_key = series.rule_key and measurements.declaration = series.declaration
    left join revisions
        on
            measurements.rule_key = revisions.rule_key
            and measurements.declaration = revisions.declaration
            and measurements.segment = revisions.segment
            and measurements.period_start = revisions.period_start
    where coalesce(revisions.last_attempt_number = measurements.attempt_number, true)
)

select
    rule_key as quality_rule_key,
    nullif(segment, '') as segment,
    local_start as period_start,
    {{ dq_core.dq_date_key('local_start') }} as period_date_key,
    row_count,
    value,
    expected,
    lower_bound,
    upper_bound,
    verdict,
    judged_on,
    is_corrected,
    case when is_corrected then first_value_seen end as value_before_correction
from latest
