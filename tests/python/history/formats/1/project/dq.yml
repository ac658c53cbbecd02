time_zone: Europe/Berlin
stage: +path:models/staging +path:models/silver path:seeds
release: path:models/gold
failing_rows_retention_days: 10
alerts: [{url_env: HOOK_ALL}]
