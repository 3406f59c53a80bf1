PYTHON ?= python3
PEERS_PYTHON ?= python3.13
VENV ?= .venv
BIN := $(VENV)/bin
PIP := -m pip --disable-pip-version-check
# Compiling every module takes minutes, and few of them are ever imported.
INSTALL := $(BIN)/python $(PIP) install --no-compile -c constraints.txt -e
# Without the two slow walks over analyses and routes, which ask nothing new of a database.
ON_BOTH_DATABASES := tests/store tests/web tests/rating/test_adjusting.py -k 'not every_analysis and not every_route'

.PHONY: run test test-postgresql proof lint benchmark screenshots constraints

run: $(VENV)/.installed
	$(BIN)/ratecraft serve $(ARGS)

test: $(VENV)/.installed-test
	$(BIN)/pytest -n 2 $(ARGS)

test-postgresql: $(VENV)/.installed-test
	.ci/with-postgresql $(BIN)/pytest -n 2 $(ON_BOTH_DATABASES) $(ARGS)

proof: $(VENV)/.installed-test
	$(BIN)/pytest -m long -s $(ARGS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.installed-test .venv-peers/.installed
	$(BIN)/python -m benchmarks $(ARGS)

.venv-peers/.installed: pyproject.toml
	$(PEERS_PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(PIP) install --upgrade pip
	.venv-peers/bin/python $(PIP) install --group peers
	touch $@

screenshots: $(VENV)/.installed-test
	$(BIN)/python -m docs.screenshots

# Pins the newest versions allowed. A fresh environment keeps stray packages out of the list.
constraints:
	set -e; fresh=$$(mktemp -d); trap 'rm -rf "$$fresh"' EXIT; \
	$(PYTHON) -m venv "$$fresh"; \
	"$$fresh/bin/python" $(PIP) install --quiet --no-compile -e '.[test,lint]'; \
	echo '# Written by `make constraints`.' > "$$fresh/pins"; \
	"$$fresh/bin/python" $(PIP) list --format freeze --exclude-editable --exclude pip --exclude setuptools >> "$$fresh/pins"; \
	cp "$$fresh/pins" constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed: try make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

# One stamp for each extra, so that serving does not wait for the test tools.
$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@ $(VENV)/.installed
