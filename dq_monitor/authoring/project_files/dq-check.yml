# Shows in one comment what a pull request does to each rule, and fails if a rule gets worse.
#
# Set the repository variable DQ_SOURCE to what pip installs dq-monitor from, such as git+https://HOST/dq-monitor@TAG.
# It then runs on DuckDB, on the extracts in the repository, and needs no secret.
#
# For BigQuery, also set DQ_BIGQUERY_TARGET (such as dev), DQ_IDENTITY_PROVIDER and DQ_SERVICE_ACCOUNT. It then builds
# what has changed into the dataset dq_pr_<number>, and compares that with the target's last run.
name: Data quality

on: pull_request

permissions:
  contents: read
  pull-requests: write
  # Only to sign in to Google Cloud.
  id-token: write

concurrency:
  group: dq-check-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      DO_NOT_TRACK: "1"
      DBT_TARGET: ${{ vars.DQ_BIGQUERY_TARGET || 'local' }}
      DQ_SOURCE: ${{ vars.DQ_SOURCE }}
      DBT_USE_COLORS: "false"
      # Only dbt's lines of progress reach the log, since its errors may quote a row.
      PROGRESS: /^[0-9:]+ +[0-9]+ of [0-9]+ /p
      NUMBER: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install dq-monitor
        run: pip install "dq-monitor[duplicates,gcp] @ ${DQ_SOURCE:?Set the repository variable DQ_SOURCE.}"

      - name: Check out the base beside the pull request
        # The pull request is checked out as a merge, whose first parent is the base.
        run: git worktree add --detach "$RUNNER_TEMP/base" HEAD^1

      - name: Install the Hub's packages, if the project has locked any
        if: hashFiles('package-lock.yml') != ''
        run: |
          dq deps && dbt deps
          (cd "$RUNNER_TEMP/base" && dq deps && dbt deps) || true

      - name: Get the extracts
        if: vars.DQ_BIGQUERY_TARGET == ''
        # If yours are not in the repository, fetch them into data/ here. The base gets those that it lacks.
        run: |
          if grep -rq data/sample/ models; then dq demo --files-only; fi
          mkdir -p data "$RUNNER_TEMP/base/data"
          tar -c data | tar -x --skip-old-files -C "$RUNNER_TEMP/base"

      - name: Check the base on DuckDB
        if: vars.DQ_BIGQUERY_TARGET == ''
        # If the base cannot be checked, every rule counts as added.
        run: |
          cd "$RUNNER_TEMP/base"
          dq run --to release --override '*' --reason "pull request" || true
          dq check --json > ../base.json || test -s ../base.json || echo '{"rules": []}' > ../base.json

      - name: Check the pull request on DuckDB
        if: vars.DQ_BIGQUERY_TARGET == ''
        # The comment shows failing rows only with --rows. Standard output has some, and so is kept out of the log.
        run: |
          dq run --to model --override '*' --reason "pull request" || failed=1
          dq check --baseline "$RUNNER_TEMP/base.json" --markdown "$RUNNER_TEMP/comment.md" \
            --junit "$RUNNER_TEMP/junit.xml" > /dev/null || failed=1
          dbt test --select config.meta.dq.scored:false test_type:unit | sed -nE "$PROGRESS" || failed=1
          exit "${failed:-0}"

      - uses: google-github-actions/auth@v2
        if: vars.DQ_BIGQUERY_TARGET != ''
        with:
          workload_identity_provider: ${{ vars.DQ_IDENTITY_PROVIDER }}
          service_account: ${{ vars.DQ_SERVICE_ACCOUNT }}

      - name: Check the pull request on BigQuery
        if: vars.DQ_BIGQUERY_TARGET != ''
        run: |
          (cd "$RUNNER_TEMP/base" && dq deps && dbt parse)
          dq deps
          own=(--vars "{dq_pull_request_schema: dq_pr_$NUMBER}")
          deferred=(--state "$RUNNER_TEMP/base/target" --defer "${own[@]}")
          dbt run-operation dq_core.dq_start_pull_request "${own[@]}"
          changed=state:modified+
          # dbt's state does not show that a variable has changed.
          git diff --quiet HEAD^1 -- dbt_project.yml vars.yml || changed='fqn:*'
          dbt build --select "$changed" --resource-type model --resource-type seed "${deferred[@]}" |
            sed -nE "$PROGRESS" || failed=1
          dq check --select "$changed" "${deferred[@]}" --baseline "$DBT_TARGET" \
            --markdown "$RUNNER_TEMP/comment.md" --junit "$RUNNER_TEMP/junit.xml" > /dev/null || failed=1
          dbt test --select "$changed",{config.meta.dq.scored:false,path:models/dm,test_type:unit} "${deferred[@]}" |
            sed -nE "$PROGRESS" || failed=1
          exit "${failed:-0}"

      - name: Drop the pull request's dataset
        if: always() && vars.DQ_BIGQUERY_TARGET != ''
        run: |
          dbt run-operation dq_core.dq_drop_pull_request_schema --vars "{dq_pull_request_schema: dq_pr_$NUMBER}"

      - name: Keep one comment up to date
        if: ${{ !cancelled() }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          JOB_STATUS: ${{ job.status }}
        shell: python
        run: |
          import itertools, json, os, pathlib, urllib.error, urllib.request

          MARKER = "<!-- dq-check -->"
          file = pathlib.Path(os.environ["RUNNER_TEMP"], "comment.md")
          body = file.read_text("utf-8").removeprefix(MARKER) if file.exists() else ""
          if os.environ["JOB_STATUS"] != "success" and not body.startswith("\n### ❌"):
              body = "\n### ❌ A build or a dbt test failed, or the rules could not be checked\n\nSee the job's log.\n" + body
          with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
              summary.write(body)

          def call(method, path, **fields):
              url = "{GITHUB_API_URL}/repos/{GITHUB_REPOSITORY}/issues/".format(**os.environ) + path
              headers = {"Authorization": "Bearer " + os.environ["GITHUB_TOKEN"], "Content-Type": "application/json"}
              request = urllib.request.Request(url, json.dumps(fields).encode() if fields else None, headers, method=method)
              return json.load(urllib.request.urlopen(request, timeout=60))

          comments = os.environ["NUMBER"] + "/comments"
          try:
              pages = (call("GET", f"{comments}?per_page=100&page={page}") for page in itertools.count(1))
              found = itertools.chain.from_iterable(itertools.takewhile(bool, pages))
              ours = next((c for c in found if c["user"]["type"] == "Bot" and c["body"].startswith(MARKER)), None)
              call("PATCH" if ours else "POST", f"comments/{ours['id']}" if ours else comments, body=MARKER + body)
          except urllib.error.HTTPError as error:
              # A pull request from a fork may not comment. The job's summary has the same text.
              print(f"::warning::The comment was not written: {error}")

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: dq-check-junit
          path: ${{ runner.temp }}/junit.xml
          if-no-files-found: ignore
