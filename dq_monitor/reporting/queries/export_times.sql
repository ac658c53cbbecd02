{# When each of the date's CSV files was last exported. #}
select file_url, max(ended_at) as exported_at
from $exports as exports
inner join $attempts as attempts using (attempt_id)
where exports.run_date = $day and file_url is not null
group by file_url
