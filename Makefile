PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOCK ?= requirements.lock
DRIVER := $(if $(value AISQUARE_DATABASE_URL),postgres)
# `run` needs only the plain install. All other targets need the extras and the tools too.
RUNNABLE := $(VENV)/.runnable$(DRIVER:%=-%)
READY := $(VENV)/.ready

.PHONY: run test test-slow test-cold test-postgres lint format docs bench fuzz soak lock newest

run: $(RUNNABLE)
	$(BIN)/aisquare init -y
	$(BIN)/aisquare serve $(ARGS)

PYTEST := $(BIN)/pytest -n auto --dist worksteal
SLOW := (slow or real_client or browser or install) and not everyday
LONG := (machines or thorough) and not everyday
# Without its cache, pytest spends ten seconds in each process on rewriting assertions.
unexport PYTHONDONTWRITEBYTECODE

test: $(READY)
	$(PYTEST) -m "not ($(SLOW) or $(LONG))" $(ARGS)

# What `test` leaves out: stress, a browser, a fresh install, the long stories of several machines,
# sweeps over every route or filter, and real clients beyond the main job.
test-slow: $(READY)
	$(PYTEST) -m "$(SLOW) or $(LONG)" $(ARGS)

# What a resident would answer, again with none, and every call started as the installed command.
WITHOUT_RESIDENT ?= $(addprefix tests/,aisquare_site/agents/test_hooks.py memory/test_commands.py \
	bus/test_tasks.py bus/test_team.py)
test-cold: $(READY)
	AISQUARE_TEST_RESIDENT=0 $(PYTEST) $(WITHOUT_RESIDENT) $(ARGS)

# All that can differ on PostgreSQL, again, in a throwaway cluster. It needs `initdb` installed.
ON_POSTGRESQL ?= $(addprefix tests/memory/,store/postgresql models search projects/test_identity.py \
		admin wiki playbook skills accounts sync/test_syncing.py sync/test_convergence.py \
		$(patsubst %,transcripts/test_%.py,learning precedents handoff first_reading)) \
	$(addprefix tests/bus/,tasks test_team_machine.py remote/test_sharing.py \
		distill/test_distilling.py web/test_stream.py) \
	$(addprefix tests/aisquare_site/,server/api server/mcp/test_tools.py transfer/backups \
		agents/briefing/test_briefing.py agents/recall/test_recall.py agents/recall/test_picks.py)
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
	$(BIN)/python -m tests.aisquare_site.cli.reference

bench: $(READY)
	$(BIN)/python -m tests.benchmarks $(ARGS)

# Each parser for FUZZ_S seconds, with new random input.
FUZZ_S ?= 30
fuzz: $(READY)
	AISQUARE_TEST_FUZZ_S=$(FUZZ_S) $(PYTEST) tests/limits/test_fuzzing.py $(ARGS)

soak: $(READY)
	$(BIN)/python -m tests.benchmarks.soak $(ARGS)

# Keeps the versions that still fit the bounds. ARGS=--upgrade moves all to their newest.
lock: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock $(ARGS)

# The everyday suite on the newest releases that the bounds allow, in an environment of its own.
newest:
	rm -rf .cache/newest
	$(MAKE) test VENV=.cache/newest LOCK=

INSTALL = $(BIN)/python -W ignore -m pip install --quiet $(LOCK:%=--constraint %)

define ENVIRONMENT
@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 16) else \
	"aisquare needs Python 3.11 to 3.15, and $(PYTHON) is Python %s. Name another, as in " \
	"`make $(MAKECMDGOALS) PYTHON=python3.13`." % sys.version.split()[0])'
$(PYTHON) -m venv $(VENV)
$(INSTALL) --upgrade pip
endef

# Not $(READY), which cannot be installed while a bound and the lock disagree.
$(BIN)/uv:
	$(ENVIRONMENT)
	$(INSTALL) uv

$(RUNNABLE): pyproject.toml requirements.txt $(LOCK)
	$(ENVIRONMENT)
	$(INSTALL) --editable '.$(DRIVER:%=[%])'
	touch $@

$(READY): pyproject.toml requirements.txt $(LOCK)
	$(ENVIRONMENT)
	$(INSTALL) --editable '.[brain,postgres,symbols,dev]' || { \
		echo "Trying without the local model, which has no wheels for some platforms."; \
		$(INSTALL) --editable '.[postgres,symbols,dev]'; }
	touch $@ $(RUNNABLE)
