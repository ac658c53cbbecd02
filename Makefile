PYTHON ?= python3
UV := .tools/bin/uv
EMULATOR := .tools/emulator/bin/crucible
NEW_DBT := .tools/new-dbt
# The tests that lean most on dbt, in tests/python. They run on the newest dbt too.
DBT_TESTS := authoring/test_agreement.py authoring/test_other_project.py project/test_cache.py \
	project/test_packages.py project/test_core_package.py quality/test_lifting.py quality/test_parity.py
BIN := .venv/bin
# --inexact keeps what another target installed. Compiled bytecode makes dbt start much sooner.
SYNC := $(UV) sync --quiet --frozen --inexact --compile-bytecode --python $(PYTHON)

export DO_NOT_TRACK := 1

.PHONY: demo test test-quick test-new-dbt lint lint-sql docs sample hooks bench install install-dev

demo: install
	$(BIN)/dq demo

test: install-dev $(EMULATOR)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-quick: install-dev $(EMULATOR)
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m quick -k "not spark"

test-new-dbt: $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(NEW_DBT)
	@# Without --no-config, pyproject.toml would hold dbt to the lock's version.
	$(UV) pip install --quiet --no-config --compile-bytecode --python $(NEW_DBT)/bin/python \
		--override .ci/new-dbt.txt --editable . pytest pytest-xdist openpyxl
	$(NEW_DBT)/bin/pytest --numprocesses 2 --dist loadfile $(addprefix tests/python/,$(DBT_TESTS))

lint: install-dev lint-sql
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lint-sql: install-dev
	@# sqlfluff compiles with dbt, which needs the packages and the database's folder.
	$(BIN)/dq deps
	$(BIN)/sqlfluff lint models
	$(BIN)/sqlfluff lint dq_core/models

# Writes the generated parts of the reference, which a test holds to the code, and builds the manual into site/.
docs: install-dev
	$(BIN)/cog -r -I docs docs/reference.md
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

# Writes the packs' rules into the sample's views. A test fails while they differ.
sample: install-dev
	cd tests/python && ../../$(BIN)/python -m support.sample_rules

hooks: install-dev
	$(BIN)/pre-commit install

bench: install-dev $(EMULATOR)
	$(BIN)/python benchmarks/scan.py
	$(BIN)/python benchmarks/bigquery_bytes.py
	$(BIN)/python benchmarks/bigquery_jobs.py
	$(BIN)/python benchmarks/spark_scan.py
	$(BIN)/python benchmarks/spark_cluster.py
	$(BIN)/python benchmarks/spark_demo.py
	$(BIN)/python benchmarks/other_adapter.py
	$(BIN)/python benchmarks/reconciliation.py
	$(BIN)/python benchmarks/duplicates.py
	$(BIN)/python benchmarks/ingest.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/monitors.py
	$(BIN)/python benchmarks/scorecard.py
	$(BIN)/python benchmarks/series.py
	$(BIN)/python benchmarks/countries.py
	$(BIN)/python benchmarks/discovery.py
	$(BIN)/python benchmarks/profiles.py

install: $(UV)
	$(SYNC) --no-dev --extra duplicates

install-dev: $(UV)
	$(SYNC) --all-extras

# BigQuery for the tests. It pins another DuckDB, so it has an environment of its own.
$(EMULATOR): | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) .tools/emulator
	$(UV) pip install --quiet --compile-bytecode --python .tools/emulator 'crucible-emulator[server]==0.1.0a2'

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv
