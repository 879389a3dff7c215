PYTHON ?= python3
# Both Airflow versions run on these. uv finds such an interpreter, or downloads one.
AIRFLOW_PYTHON ?= >=3.11,<3.13
VENVS ?= .venvs
BIN := $(VENVS)/dev/bin
UV := $(VENVS)/uv/bin/uv
AIRFLOWS := $(VENVS)/airflow-2/.ready $(VENVS)/airflow-3/.ready
export MIGRATE_TEST_VENVS := $(abspath $(VENVS))

.PHONY: demo test quick lint bench docs browser

demo: $(VENVS)/dev/.ready
	cd examples/before && $(abspath $(BIN))/migrate --dry-run

test: lint $(AIRFLOWS) browser
	$(BIN)/pytest -n 2 --dist loadgroup

quick: lint
	$(BIN)/pytest -n auto -m "not airflow and not scheduler and not browser"

lint: $(VENVS)/dev/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENVS)/dev/.ready
	$(BIN)/python -m compileall -q migrate
	$(BIN)/python -m benchmarks.compare $(DIRECTORY)

docs: $(VENVS)/dev/.ready
	$(BIN)/python -m migrate.rules > docs/codes.md

# Only root on Debian gets it installed. Elsewhere the report's browser tests need it on the PATH.
browser:
	@if ! command -v chromium >/dev/null && command -v apt-get >/dev/null && [ "$$(id -u)" = 0 ]; then \
		apt-get update -qq && apt-get install -qq --yes chromium; fi

$(UV):
	$(PYTHON) -m venv $(VENVS)/uv
	$(VENVS)/uv/bin/pip install --quiet uv

$(VENVS)/dev/.ready: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(VENVS)/uv/bin/python $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D) --editable ".[dev]"
	touch $@

$(VENVS)/airflow-2/.ready: AIRFLOW := apache-airflow==2.11.2 "cryptography<47"
$(VENVS)/airflow-3/.ready: AIRFLOW := apache-airflow==3.4.1
$(AIRFLOWS): | $(UV)
	$(UV) venv --quiet --allow-existing --python "$(AIRFLOW_PYTHON)" --no-project $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D) $(AIRFLOW)
	touch $@
