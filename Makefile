PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: run test test-slow test-cold test-postgres lint format docs bench fuzz soak

run: $(READY)
	$(BIN)/aisquare init -y
	$(BIN)/aisquare serve $(ARGS)

PYTEST := $(BIN)/pytest -n auto --dist worksteal
SLOW := (slow or real_client or browser or install) and not everyday
# Without its cache, pytest spends ten seconds in each process on rewriting assertions.
unexport PYTHONDONTWRITEBYTECODE

test: $(READY)
	$(PYTEST) -m "not ($(SLOW) or machines)" $(ARGS)

# What `test` leaves out: stress, a browser, a fresh install, the long stories of several machines,
# and real clients beyond the main job.
test-slow: $(READY)
	$(PYTEST) -m "$(SLOW) or machines" $(ARGS)

# What a resident would answer, again with none, and every call started as the installed command.
WITHOUT_RESIDENT ?= $(patsubst %,tests/commands/test_%.py,hooks memory tasks team)
test-cold: $(READY)
	AISQUARE_TEST_RESIDENT=0 $(PYTEST) $(WITHOUT_RESIDENT) $(ARGS)

# All that can differ on PostgreSQL, again, in a throwaway cluster. It needs `initdb` installed.
ON_POSTGRESQL ?= $(addprefix tests/,postgresql services api admin backups wiki playbook skills \
	access team/test_syncing.py team/test_convergence.py relay/test_sharing.py \
	jobs/test_distilling.py mcp_tools/test_tools.py recall/test_recall.py recall/test_picks.py \
	transcripts/test_learning.py transcripts/test_precedents.py transcripts/test_handoff.py \
	transcripts/test_first_reading.py web/test_stream.py)
test-postgres: $(READY)
	AISQUARE_TEST_DATABASE=postgresql $(PYTEST) -m "not ($(SLOW))" $(ON_POSTGRESQL) $(ARGS)

# mypy and Django load the settings, which must not touch a real home.
lint: export AISQUARE_HOME := $(CURDIR)/.cache/lint-home
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py check
	$(BIN)/python manage.py makemigrations --check --dry-run

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: $(READY)
	$(BIN)/python -m tests.commands.reference

bench: $(READY)
	$(BIN)/python -m tests.benchmarks $(ARGS)

# Each parser for FUZZ_S seconds, with new random input.
FUZZ_S ?= 30
fuzz: $(READY)
	AISQUARE_TEST_FUZZ_S=$(FUZZ_S) $(PYTEST) tests/limits/test_fuzzing.py $(ARGS)

soak: $(READY)
	$(BIN)/python -m tests.benchmarks.soak $(ARGS)

$(READY): pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
