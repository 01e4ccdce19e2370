PYTHON ?= python3
BIN := $(CURDIR)/.venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
EXAMPLE := fixtures/trail-shop
OUT := $(CURDIR)/build/demo
SF := build/sf/node_modules/.bin/sf
BIOME_VERSION := 2.6.12
BIOME := build/biome-$(BIOME_VERSION)/node_modules/.bin/biome

.PHONY: sf demo demo-run test test-sf test-windows check docs bench mutants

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

# Needs Node 22 or later. After a change of version, delete build/sf.
$(SF):
	npm install --loglevel=error --ignore-scripts --save-exact --prefix build/sf @salesforce/cli@2.150.6

sf: $(SF)

# The linter of the pages' scripts. Needs Node.
$(BIOME):
	npm install --loglevel=error --ignore-scripts --no-package-lock --save-exact \
		--prefix build/biome-$(BIOME_VERSION) @biomejs/biome@$(BIOME_VERSION)

# The example's run has two failing cases, so exit 1 is what `score` should give.
# In its safety run, a local check fails a case that the org passed.
demo: .venv/installed
	cd $(EXAMPLE) && "$(BIN)/aieval-meta" validate
	cd $(EXAMPLE) && { "$(BIN)/aieval-meta" score results/branch/run-1.json -o "$(OUT)/report.html" -o "$(OUT)/run.xml"; test $$? -eq 1; }
	cd $(EXAMPLE) && "$(BIN)/aieval-meta" convert force-app "$(OUT)/tests.xlsx" --force
	cd $(EXAMPLE) && "$(BIN)/aieval-meta" convert new-tests.csv "$(OUT)/New_Tests.aiEvaluationDefinition-meta.xml" --subject-name Trail_Agent --force
	cd $(EXAMPLE)/safety && "$(BIN)/aieval-meta" validate Safety.csv
	cd $(EXAMPLE)/safety && { "$(BIN)/aieval-meta" score run.json --definition Safety.csv -o "$(OUT)/safety.html"; test $$? -eq 1; }

demo-run: .venv/installed $(SF)
	"$(BIN)/python" demo/run_demo.py

test: .venv/installed-dev
	"$(BIN)/python" -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-sf: .venv/installed-dev $(SF)
	REQUIRED_TOOLS="sf openssl" "$(BIN)/python" -m pytest -m sf_scenario

# Some of them: make test-windows TESTS=tests/cli
test-windows: .venv/installed
	PYTHON="$(BIN)/python" tests/wine.sh $(TESTS)

check: .venv/installed-dev $(BIOME)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	"$(BIOME)" lint --error-on-warnings

docs: .venv/installed
	"$(BIN)/python" docs/generate.py

bench: .venv/installed
	"$(BIN)/python" benchmarks/run.py

# One package or module: make mutants MODULE=scoring/gate.py
# At most 200 mutants of each package: make mutants SAMPLE=200
mutants: .venv/installed-mutants
	"$(BIN)/python" tests/mutants.py $(MODULE) $(if $(SAMPLE),--sample $(SAMPLE)) $(if $(SEED),--seed $(SEED))
