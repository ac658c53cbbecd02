with extracted as (
    select * from {{ source('finance', 'BSEG') }}
),

-- Grouped, so that a header that was sent twice does not repeat its lines.
documents as (
    select
        source_system,
        bukrs,
        gjahr,
        belnr,
        max(hwaer) as hwaer
    from {{ ref('stg_finance__documents') }}
    group by source_system, bukrs, gjahr, belnr
),

currencies as (
    select * from {{ ref('currency_decimals') }}
)

select
    extracted.source_system,
    {{ dq_sap_text('extracted.MANDT') }} as mandt,
    {{ dq_sap_text('extracted.BUKRS') }} as bukrs,
    {{ dq_sap_text('extracted.GJAHR') }} as gjahr,
    {{ dq_sap_text('extracted.BELNR') }} as belnr,
    {{ dq_sap_text('extracted.BUZEI') }} as buzei,
    {{ dq_sap_text('extracted.SHKZG') }} as shkzg,
    {{ dq_sap_text('extracted.HKONT') }} as hkont,
    {{ dq_sap_amount(dq_sap_number('extracted.DMBTR'), 'currencies.currdec') }} as dmbtr,
    {{ dq_sap_text('extracted.KOSTL') }} as kostl
from extracted
left join documents
    on
        extracted.source_system = documents.source_system
        and extracted.bukrs = documents.bukrs
        and extracted.gjahr = documents.gjahr
        and extracted.belnr = documents.belnr
left join currencies on documents.hwaer = currencies.currkey
