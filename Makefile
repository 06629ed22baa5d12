PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint validate bench reference agreement pins

run: .venv/.app
	$(BIN)/epidash

test: .venv/.test
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ONLY narrows it to some files or folders, as in `make validate ONLY=tests/datasets`.
validate: .venv/.test .venv/.spark .venv/.validate
	$(BIN)/pytest -n 2 --dist loadgroup -m validation $(ONLY)

bench: .venv/.test .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

reference:
	for script in $(filter-out %/common.R,$(wildcard tests/reference/*.R)); do Rscript $$script || exit 1; done

agreement: .venv/.test
	$(BIN)/python -m tests.agreement

# Dependencies are declared in pyproject.toml; requirements.txt pins the versions that we test.
pins: $(BIN)/python
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	touch $@

.venv/.test .venv/.bench .venv/.spark .venv/.validate: .venv/.%: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[$*]'
	touch $@
