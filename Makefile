PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
PEERS := .tools/peers

# Without cached bytecode, every start of the command takes several times as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-external test-spark test-oldest test-releases lint wheel-check schema pictures bench intervals pango

demo: $(READY) pango
	$(BIN)/reportgen build --config sample_data/flights/review.toml -o out/flights.html -o out/flights.pdf
	$(BIN)/reportgen build --config sample_data/spam/review.toml -o out/spam.html -o out/spam.pdf

test: $(READY) pango
	$(BIN)/pytest -q -n auto --dist worksteal -m "not external and not spark and not slow"

test-slow: $(READY) pango
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

# Needs Chromium, LibreOffice, npm and veraPDF; see docs/architecture.md.
test-external: $(READY) pango .tools/axe
	$(BIN)/pytest -q -m external

# Needs Java 17 or later. The executors are processes of their own, on loopback.
test-spark: $(VENV)/.spark
	$(BIN)/pytest -q -m spark

# The lowest versions that pyproject.toml allows, of the extras too.
test-oldest: pango
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install -q -e '.[test]' $$(sed -n '/^dependencies/,/^lint/s/.*"\(.*\)>=\(.*\)".*/\1==\2/p' pyproject.toml)
	.venv-oldest/bin/pytest -q -n auto --dist worksteal -m "not external and not spark"

# Needs the git history.
test-releases: $(READY) pango
	$(BIN)/python tests/releases.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Only a report built from the wheel, away from the checkout, shows that no package or template is missing.
wheel-check: $(READY) pango
	set -e; scratch=$$(mktemp -d); trap 'rm -rf $$scratch' EXIT; \
	mkdir $$scratch/source; cp -r pyproject.toml README.md reportgen templates $$scratch/source; cp -r sample_data $$scratch; \
	$(BIN)/python -m build --wheel --outdir $$scratch $$scratch/source >/dev/null; \
	$(PYTHON) -m venv $$scratch/env; cd $$scratch; rm -r source; env/bin/pip install -q --no-compile ./*.whl; \
	env/bin/reportgen build --config sample_data/spam/review.toml --quiet -o report.html -o report.md; \
	env/bin/reportgen build sample_data/digits --section methods --quiet -o report.pdf; \
	env/bin/reportgen verify report.html

schema: $(READY)
	$(BIN)/python -c "import sys; from reportgen.record import codec; from reportgen.sections.record import Record; sys.stdout.buffer.write(codec.json_schema(Record))" > docs/record.schema.json
	$(BIN)/python -c "import sys; from reportgen.record import codec, decision_file; sys.stdout.buffer.write(codec.json_schema(decision_file.DecisionFile))" > docs/decision.schema.json

pictures: $(READY) pango
	$(BIN)/python docs/pictures/draw.py

bench: $(VENV)/.spark pango $(PEERS)/.installed
	$(BIN)/python -m compileall -q reportgen
	$(BIN)/python benchmarks/speed.py --peers $(PEERS)/bin/python $(ONLY)

intervals: $(READY)
	$(BIN)/python benchmarks/decisions.py
	$(BIN)/python benchmarks/choice.py $(POPULATIONS)
	$(BIN)/python benchmarks/promises.py $(POPULATIONS) --classes $(CLASS_POPULATIONS)
	$(BIN)/python benchmarks/segments.py
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/own_intervals.py
	$(BIN)/python benchmarks/fitted_intervals.py
	$(BIN)/python benchmarks/validation_intervals.py

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --no-compile -e '.[test,lint]'
	touch $@

$(VENV)/.spark: $(READY)
	$(BIN)/pip install -q --no-compile -e '.[spark]'
	touch $@

$(PEERS)/.installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install -q evidently==0.7.23 'pandas<3' scikit-learn pyarrow rapidstats==0.4.2
	touch $@

.tools/axe:
	npm install --silent --no-package-lock --prefix $@ axe-core@4

# PDFs need Pango. It is installed here only where that takes no password; elsewhere reportgen says how.
pango: $(READY)
	@$(BIN)/python -c "import weasyprint" >/dev/null 2>&1 || [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null || \
	{ apt-get update -qq && apt-get install -y -qq libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0; }
