dq_monitor:
  target: local
  outputs:
    local:
      type: duckdb
      path: output/dq.duckdb
      threads: 1
      config_options:
        autoinstall_known_extensions: false

    # It runs in dq's own process. With SPARK_REMOTE=sc://host:15002, it reaches a cluster by Spark Connect.
    spark:
      type: spark
      method: session
      host: NA
      schema: dq_reference
      threads: 2
      server_side_parameters:
        spark.ui.enabled: "false"
        spark.sql.warehouse.dir: output/spark/tables
        spark.hadoop.javax.jdo.option.ConnectionURL: jdbc:derby:output/spark/metastore;create=true

    dev: &bigquery
      type: bigquery
      method: oauth
      project: prj-data-dq-selfservice-dev
      dataset: dq_reference
      location: EU
      threads: 8
      # For each job, be it dq's or dbt's: 1 TB.
      maximum_bytes_billed: 1000000000000
    test:
      <<: *bigquery
      project: prj-data-dq-selfservice-test
    ppd:
      <<: *bigquery
      project: prj-data-dq-selfservice-ppd
    prod:
      <<: *bigquery
      project: prj-data-dq-selfservice-prod
