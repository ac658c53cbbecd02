with extracted as (
    select * from {{ source('finance', 'BKPF') }}
)

select
    source_system,
    {{ dq_sap_text('MANDT') }} as mandt,
    {{ dq_sap_text('BUKRS') }} as bukrs,
    {{ dq_sap_text('GJAHR') }} as gjahr,
    {{ dq_sap_text('BELNR') }} as belnr,
    {{ dq_sap_text('BLART') }} as blart,
    {{ dq_sap_date('BLDAT') }} as bldat,
    {{ dq_sap_date('BUDAT') }} as budat,
    {{ dq_sap_number('MONAT', decimals=0) }} as monat,
    {{ dq_sap_date('CPUDT') }} as cpudt,
    {{ dq_sap_text('XBLNR') }} as xblnr,
    {{ dq_sap_text('WAERS') }} as waers,
    {{ dq_sap_text('HWAER') }} as hwaer
from extracted
