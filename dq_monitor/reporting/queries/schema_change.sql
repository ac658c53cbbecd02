{# The last 20 changes to each table's columns. #}
select table_id, date_key, column_name, schema_change, previous_data_type, data_type
from {{ ref('FACT_schema_change') }} as changed
where date_key <= $day_key
qualify row_number() over (partition by table_id order by date_key desc, column_name) <= 20
order by date_key desc, column_name
