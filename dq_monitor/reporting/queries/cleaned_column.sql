{# The columns in which standardization changed a value on the date, or left one for review. #}
select table_name, column_name, operations, cells, cells_changed, values_for_review
from {{ ref('FACT_standardization') }}
where date_key = $day_key and (cells_changed > 0 or values_for_review > 0)
order by column_position
