PYTHON ?= python3

.PHONY: run test golden test-pages bench picture

run: .venv-run/installed
	@.venv-run/bin/tdsim --demo

# The tests start tdsim many times, so it is compiled once, even where Python is told not to.
test: .venv/installed
	.venv/bin/python -m compileall -q tdsim
	.venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Needs Chromium, and leaves its screenshots in build/screenshots.
test-pages: .venv/installed
	.venv/bin/python -m pytest tests/display/browser_pages.py

# Writes the golden plans, the lessons' transcripts and the manual's outputs again. Read what changed.
golden: .venv/installed
	TDSIM_WRITE_TRANSCRIPTS=1 .venv/bin/python -m pytest -k "as_the_file_shows or as_its_transcript"

bench: .venv/installed
	.venv/bin/python benchmarks/workload.py

picture: .venv-run/installed
	.venv-run/bin/python docs/picture.py docs/profile.svg

# Apart from .venv, so that trying tdsim does not download the development tools.
.venv-run/installed: pyproject.toml
	$(PYTHON) -m venv .venv-run
	.venv-run/bin/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
