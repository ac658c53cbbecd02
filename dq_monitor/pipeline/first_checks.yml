# What the operator should check first after a run went wrong. Each text follows the word "Check".

# For a step that is partial, by its name.
ingest: >-
  that the extract has arrived whole, and that it still fits its declaration.
  `dq doctor` tries each source. All are read again, so each must still hold that date's data.
stage: the model's SQL against its source's columns. `dbt run --select MODEL` gives the whole error.
scan: the rules that were not scored, and their tables. `dq check --select RULE` tries one.
release: the gold model's SQL. `dq trace TABLE` shows the rules that it applies.
profile: that dq may read all columns of the table that is named. `profile` in its `meta.dq` turns this off.
model: that dq may write to the dataset that the message names. `dq doctor` tries each domain's.
export: >-
  that the output folder has room and can be written, and that no file in it is open.
  `dq doctor` tries the folder, and Drive if it is used.
publish: >-
  what the message names: a scorecard's file, an alert's route, or Qlik.
  `dq doctor` tries Qlik and the routes' settings, but sends no alert.

# For a step that was stopped as a whole, by its status. No one table or rule is then to blame.
failed: what the message names. If it names no model, file or service, run `dq doctor`.
interrupted: >-
  whether the machine restarted, ran out of memory or disk, or lost its network,
  and whether another program opened the database.
