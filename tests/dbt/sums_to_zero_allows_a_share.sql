{{ config(severity='error', meta={'dq': {'scored': false}}) }}

{% set lines %}
    select 'large' as document, 1000 as cents, false as must_fail
    union all select 'large', -995, false
    union all select 'small', 100, true
    union all select 'small', -95, true
{% endset %}

{{ dq_wrong_verdicts(lines, test_sums_to_zero('cases', 'cents', ['document'], tolerance='1%')) }}
