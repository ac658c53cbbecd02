{# Some failing rows of a monitor that compares totals. Their JSON starts with the period, so the latest come first. #}
select rule_key, row_id, row_values
from $failing_rows as failing
where run_date = $day and attempt_id = $attempt_id and rule_key = $rule_key
order by row_values desc
limit $count
