name: dq-monitor

# The worker runs the flow in this folder, which must be this project.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $DQ_PROJECT_DIR }}"

definitions:
  # dq's own lock keeps runs apart. With a concurrency_limit, a restart of Prefect's server would kill a run.
  flow: &flow
    entrypoint: flows/weekly.py:weekly
  weekly: &weekly
    <<: *flow
    schedules: [{cron: "0 21 * * 0", timezone: Europe/Berlin}]
  daily: &daily
    <<: *flow
    schedules: [{cron: "30 8 * * *", timezone: Europe/Berlin}]
  hourly: &hourly
    <<: *flow
    schedules: [{cron: "10 * * * *", timezone: Europe/Berlin}]
  # If you change `scorecard_due` in dq.yml, move this with it.
  deadline: &deadline
    entrypoint: flows/weekly.py:deadline
    schedules: [{cron: "30 7 * * 1", timezone: Europe/Berlin}]

# Each target has a pool of its own, so that its worker holds no other target's rights.
deployments:
  - {<<: *weekly, name: weekly-local, parameters: {target: local}, work_pool: {name: dq-local}}
  - {<<: *daily, name: daily-local, parameters: {target: local, grain: day}, work_pool: {name: dq-local}}
  - {<<: *hourly, name: hourly-local, parameters: {target: local, grain: hour}, work_pool: {name: dq-local}}
  - {<<: *deadline, name: deadline-local, parameters: {target: local}, work_pool: {name: dq-local}}

  - {<<: *weekly, name: weekly-spark, parameters: {target: spark}, work_pool: {name: dq-spark}}
  - {<<: *daily, name: daily-spark, parameters: {target: spark, grain: day}, work_pool: {name: dq-spark}}
  - {<<: *hourly, name: hourly-spark, parameters: {target: spark, grain: hour}, work_pool: {name: dq-spark}}
  - {<<: *deadline, name: deadline-spark, parameters: {target: spark}, work_pool: {name: dq-spark}}

  - {<<: *weekly, name: weekly-dev, parameters: {target: dev}, work_pool: {name: dq-dev}}
  - {<<: *daily, name: daily-dev, parameters: {target: dev, grain: day}, work_pool: {name: dq-dev}}
  - {<<: *hourly, name: hourly-dev, parameters: {target: dev, grain: hour}, work_pool: {name: dq-dev}}
  - {<<: *deadline, name: deadline-dev, parameters: {target: dev}, work_pool: {name: dq-dev}}

  - {<<: *weekly, name: weekly-test, parameters: {target: test}, work_pool: {name: dq-test}}
  - {<<: *daily, name: daily-test, parameters: {target: test, grain: day}, work_pool: {name: dq-test}}
  - {<<: *hourly, name: hourly-test, parameters: {target: test, grain: hour}, work_pool: {name: dq-test}}
  - {<<: *deadline, name: deadline-test, parameters: {target: test}, work_pool: {name: dq-test}}

  - {<<: *weekly, name: weekly-ppd, parameters: {target: ppd}, work_pool: {name: dq-ppd}}
  - {<<: *daily, name: daily-ppd, parameters: {target: ppd, grain: day}, work_pool: {name: dq-ppd}}
  - {<<: *hourly, name: hourly-ppd, parameters: {target: ppd, grain: hour}, work_pool: {name: dq-ppd}}
  - {<<: *deadline, name: deadline-ppd, parameters: {target: ppd}, work_pool: {name: dq-ppd}}

  - {<<: *weekly, name: weekly-prod, parameters: {target: prod}, work_pool: {name: dq-prod}}
  - {<<: *daily, name: daily-prod, parameters: {target: prod, grain: day}, work_pool: {name: dq-prod}}
  - {<<: *hourly, name: hourly-prod, parameters: {target: prod, grain: hour}, work_pool: {name: dq-prod}}
  - {<<: *deadline, name: deadline-prod, parameters: {target: prod}, work_pool: {name: dq-prod}}
