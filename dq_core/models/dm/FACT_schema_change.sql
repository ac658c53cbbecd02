{{ config(materialized=dq_core.dq_table()) }}

with profiles as (
    select * from {{ ref('FACT_column_profile') }}
),

dates as (
    select
        date_key,
        table_id,
        min(table_name) as table_name,
        lag(date_key) over (partition by table_id order by date_key) as previous_date_key
    from profiles
    group by date_key, table_id
),

sides as (
    select true as is_previous
    union all
    select false as is_previous
),

-- A table's first profile has nothing to differ from.
compared as (
    select
        dates.date_key,
        dates.table_id,
        dates.table_name,
        profiles.column_name,
        max(case when profiles.date_key < dates.date_key then profiles.data_type end) as previous_data_type,
        max(case when profiles.date_key = dates.date_key then profiles.data_type end) as data_type
    from dates
    cross join sides
    inner join profiles
        on
            dates.table_id = profiles.table_id
            and profiles.date_key
            = case when sides.is_previous then dates.previous_date_key else dates.date_key end
    where dates.previous_date_key is not null
    group by dates.date_key, dates.table_id, dates.table_name, profiles.column_name
)

select
    date_key,
    table_id,
    table_name,
    column_name,
    case
        when previous_data_type is null then 'added'
        when data_type is null then 'removed'
        else 'retyped'
    end as schema_change,
    previous_data_type,
    data_type
from compared
where previous_data_type is distinct from data_type
