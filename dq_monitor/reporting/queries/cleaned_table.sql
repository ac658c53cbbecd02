{# The silver and gold tables, with each gold table after its silver one. #}
with scores as (
    select * from {{ ref('FACT_layer_health') }} where date_key = $day_key
),

changes as (
    select table_name, cast(sum(cells_changed) as bigint) as cells_changed
    from {{ ref('FACT_standardization') }}
    where date_key = $day_key
    group by table_name
),

mentions as (
    select table_name, date_key from scores
    union all
    select table_name, $day_key from changes
    union all
    select table_name, date_key from {{ ref('FACT_release') }}
),

tables as (
    select table_name, max(date_key) >= $day_key as is_current from mentions group by table_name
)

select table_name as name, is_current, health, health_gain, rows_failed_before, rows_failed_after, cells_changed
from tables
left join scores using (table_name)
left join changes using (table_name)
order by replace(table_name, '_gold', '_silver_gold')
