{# Up to ten decisions on each gold table: the one in force, and then the last ones that were no plain release. #}
with decisions as (
    select *, row_number() over (partition by table_name order by date_key desc, decided_at desc) as recency
    from {{ ref('FACT_release') }}
)

select table_name, date_key, release_status, hold_reason, override_reason
from decisions
where recency = 1 or release_status = 'overridden' or (is_latest and release_status != 'released')
qualify row_number() over (partition by table_name order by recency) <= 10
order by recency
