PYTHON ?= python3
BIN := $(CURDIR)/.venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
EXAMPLE := fixtures/trail-shop
OUT := $(CURDIR)/build/demo

.PHONY: demo test check docs bench mutants

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	"$(BIN)/python" -m pip install --quiet --editable ".[dev]"
	touch $@

.venv/installed-mutants: .venv/installed-dev
	"$(BIN)/python" -m pip install --quiet --editable ".[mutants]"
	touch $@

# The example's run has two failing cases, so exit 1 is what `score` should give.
demo: .venv/installed
	cd $(EXAMPLE) && "$(BIN)/aieval-meta" validate
	cd $(EXAMPLE) && { "$(BIN)/aieval-meta" score results/branch/run-1.json -o "$(OUT)/report.html" -o "$(OUT)/run.xml"; test $$? -eq 1; }
	cd $(EXAMPLE) && "$(BIN)/aieval-meta" convert force-app "$(OUT)/tests.xlsx" --force
	cd $(EXAMPLE) && "$(BIN)/aieval-meta" convert new-tests.csv "$(OUT)/New_Tests.aiEvaluationDefinition-meta.xml" --subject-name Trail_Agent --force

test: .venv/installed-dev
	"$(BIN)/python" -m pytest

check: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

docs: .venv/installed
	"$(BIN)/python" docs/generate.py

bench: .venv/installed
	"$(BIN)/python" benchmarks/run.py

# One package or module: make mutants MODULE=scoring/gate.py
mutants: .venv/installed-mutants
	"$(BIN)/python" tests/mutants.py $(MODULE)
