{# A rule's name and kind of test, as it was last defined. #}
select rule_name, test_kind
from $rule_definitions as definitions
where rule_key = $rule_key
order by attempt_id desc
limit 1
