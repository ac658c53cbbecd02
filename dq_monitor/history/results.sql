{# For results.py: each rule's result that counts on the last date of the given tables, with its definition. #}
with stored as (
    select results.attempt_id, results.rule_key, results.status, results.window_days, scans.run_date, scans.attempt_number
    from $results as results
    inner join ({{ dq_complete_scans() }}) as scans on results.attempt_id = scans.attempt_id
),

winners as (
    select attempt_id, rule_key
    from ({{ dq_ranked_results('stored') }}) as ranked
    {% if standing %}
    where stands_until > $day
    {% else %}
    where is_latest and rule_key in (select rule_key from ({{ dq_listed_rules() }}) as listed)
    {% endif %}
)

select
    winners.attempt_id,
    attempts.run_date,
    attempts.started_at,
    winners.attempt_id in (select scan_attempt_id from $expiries as expiries where part = 'rows') as has_expired,
    $columns
from winners
inner join $attempts as attempts on winners.attempt_id = attempts.attempt_id
inner join $results as results on winners.attempt_id = results.attempt_id and winners.rule_key = results.rule_key
inner join $rule_definitions as rules on winners.attempt_id = rules.attempt_id and winners.rule_key = rules.rule_key
order by rules.domain, rules.table_name, rules.rule_name, rules.rule_key
