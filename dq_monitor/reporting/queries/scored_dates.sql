{# The dates that have been scanned in full and that DM has totals for, in order. #}
select distinct run_date
from ({{ dq_complete_scans() }}) as scans
where grain is null and date_key in (select date_key from {{ ref('FACT_standing_result') }} where has_totals)
order by run_date
