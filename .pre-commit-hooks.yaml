- id: migrate-check
  name: migrate check
  description: Finds Airflow sensors that can never fire.
  entry: migrate check --ignore hint
  language: python
  # A sensor breaks when its producer's file changes, so the whole folder is read.
  pass_filenames: false
  types_or: [python, sql, yaml, json, toml]
  require_serial: true
