{{ config(materialized=dq_core.dq_table()) }}

with attempts as (
    {{ dq_core.dq_complete_attempts(['profile']) }}
)

select
    attempts.date_key,
    profiles.table_id,
    profiles.table_name,
    profiles.column_position,
    profiles.column_name,
    profiles.data_type,
    profiles.rows_profiled,
    profiles.sample_percent,
    1e0 * (profiles.rows_profiled - profiles.rows_filled) / nullif(profiles.rows_profiled, 0) as empty_share,
    profiles.distinct_count,
    profiles.min_value,
    profiles.lower_quartile,
    profiles.median,
    profiles.upper_quartile,
    profiles.max_value,
    profiles.common_values,
    profiles.common_shapes,
    profiles.gross_change,
    profiles.lost_value
from {{ dq_core.dq_history('column_profiles') }} as profiles
inner join attempts on profiles.attempt_id = attempts.attempt_id
qualify
    rank() over (partition by attempts.date_key, profiles.table_id order by attempts.attempt_number desc) = 1
