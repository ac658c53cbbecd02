{# Each table's last profile, as of the date. #}
select table_id, date_key, column_name, data_type, rows_profiled, sample_percent, empty_share, distinct_count,
    min_value, lower_quartile, median, upper_quartile, max_value, common_values, common_shapes, gross_change, lost_value
from {{ ref('FACT_column_profile') }} as profiles
where date_key <= $day_key
qualify rank() over (partition by table_id order by date_key desc) = 1
order by column_position
