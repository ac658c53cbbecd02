with extracted as (
    select * from {{ source('marketing', 'VBAK') }}
),

currencies as (
    select * from {{ ref('currency_decimals') }}
)

select
    extracted.source_system,
    {{ dq_sap_text('extracted.MANDT') }} as mandt,
    {{ dq_sap_text('extracted.VBELN') }} as vbeln,
    {{ dq_sap_date('extracted.ERDAT') }} as erdat,
    {{ dq_sap_text('extracted.AUART') }} as auart,
    {{ dq_sap_text('extracted.VKORG') }} as vkorg,
    {{ dq_sap_text('extracted.VTWEG') }} as vtweg,
    {{ dq_sap_text('extracted.SPART') }} as spart,
    {{ dq_sap_text('extracted.KUNNR') }} as kunnr,
    {{ dq_sap_date('extracted.VDATU') }} as vdatu,
    {{ dq_sap_amount(dq_sap_number('extracted.NETWR'), 'currencies.currdec') }} as netwr,
    {{ dq_sap_text('extracted.WAERK') }} as waerk
from extracted
left join currencies on extracted.waerk = currencies.currkey
