with extracted as (
    select * from {{ source('procurement', 'WMS_ITEM') }}
)

select
    {{ dq_sap_text('ITEM_NO') }} as item_no,
    {{ dq_sap_text('UNIT') }} as unit,
    {{ dq_core.dq_try_decimal('GROSS_KG', 2) }} as gross_kg
from extracted
