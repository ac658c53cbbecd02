{# Each table's last count of clean rows, as of the date. #}
select table_id, rows_total, rows_clean, share_clean, is_sampled, is_outdated, data_date,
    result_date_key is not null as is_measured,
    case when result_date_key < $day_key then counted.calendar_date end as carried_from
from {{ ref('FACT_table_health') }} as tables
left join {{ ref('DIM_DATE') }} as counted on tables.result_date_key = counted.date_key
where tables.date_key = $day_key
order by table_id
