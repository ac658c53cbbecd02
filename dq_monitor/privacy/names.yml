# MOVED to dq_monitor/project/personal_data.yml
