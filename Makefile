PYTHON ?= python3
NEWEST_PYTHON ?= python3.15
OLDEST_PYTHON ?= python3.11
VENV ?= .venv

.PHONY: run test test-newest test-lowest golden test-pages test-dialect bench bench-class picture editor

run: .venv-run/installed
	@.venv-run/bin/tdsim --demo

# The tests start tdsim many times, so it is compiled once, even where Python is told not to.
test: $(VENV)/installed
	$(VENV)/bin/python -m compileall -q tdsim
	$(VENV)/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-newest:
	$(MAKE) test VENV=.venv-newest PYTHON=$(NEWEST_PYTHON)

# With the oldest version of each library that pyproject.toml allows.
test-lowest:
	mkdir -p build
	sed -n 's/^    "\([a-z_-]*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml > build/lowest.txt
	$(MAKE) test VENV=.venv-lowest PYTHON=$(OLDEST_PYTHON) PINS="--constraint build/lowest.txt"

# Needs Chromium and Firefox, and leaves its screenshots in build/screenshots.
test-pages: .venv/installed
	.venv/bin/python -m pytest tests/display/browser_*.py tests/workbench/browser_*.py tests/api/browser_*.py

# SQLAlchemy's own tests for dialects.
test-dialect: .venv/installed
	.venv/bin/python -m pytest tests/api/dialect_suite

# Writes the golden plans, the lessons' transcripts and the manual's outputs again. Read what changed.
golden: .venv/installed
	TDSIM_WRITE_TRANSCRIPTS=1 .venv/bin/python -m pytest -k "as_the_file_shows or as_its_transcript"

bench: .venv/installed
	.venv/bin/python benchmarks/workload.py

bench-class: .venv/installed
	.venv/bin/python benchmarks/class_of_forty.py

# Bundles the workbench's editor again. Only this needs Node.
editor:
	cd vendor && npm ci --ignore-scripts && node build.js

picture: .venv-run/installed
	.venv-run/bin/python docs/picture.py docs/profile.svg

# Apart from .venv, so that trying tdsim does not download the development tools.
.venv-run/installed: pyproject.toml
	$(PYTHON) -m venv .venv-run
	.venv-run/bin/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check $(PINS) --editable '.[dev]'
	@touch $@
