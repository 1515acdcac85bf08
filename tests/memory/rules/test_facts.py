import pytest

from memory.language import facts
from tests.world import CODER, RUNNER, inside

CHANGED = """
Staging database is Postgres 14 | Staging database is Postgres 16
Staging database is Postgres 14 | The staging DB is now PostgreSQL 17 (was 14).
Staging database is Postgres 14 | Staging runs Postgres 17
Staging database is Postgres 14 | The staging database was upgraded from Postgres 14 to Postgres 17
Staging database is Postgres 14 | Staging database is MySQL 8
The API listens on port 8080 | The API listens on port 9090, because 8080 is taken
Sessions expire after 30 minutes | Sessions expire after 2 hours
The fiscal year starts in April | The fiscal year starts in January
We use Stripe API version 2024-06-20 | We use Stripe API version 2025-01-27
The deploy script lives in bin/deploy.sh | The deploy script lives in ops/deploy.sh
The smoke test needs the VPN | The smoke test no longer needs the VPN
The default branch is master | The default branch is main
The shop uses npm | The shop uses pnpm
Die Datenbank ist Postgres 14 | Die Datenbank ist Postgres 16
"""
COMPATIBLE = """
Staging database is Postgres 14 | Production database is Postgres 16
Staging database is Postgres 16 | Staging database is Postgres 16.2
Staging database is Postgres 16 | Staging database is on AWS
Staging database is Postgres 16 | Staging database is in Frankfurt
Service 1 listens on port 9001 | Service 2 listens on port 9002
The shop uses Stripe | The shop uses Redis
The API is fast | The API is versioned
The library supports Python 3.11 | The library supports Python 3.12
Sessions expire after 60 minutes | Sessions expire after 1 hour
The timeout is 5 seconds in tests | The timeout is 30 seconds in production
The timeout was 5 seconds | The timeout is 30 seconds
Fact number 1 | Fact number 2
This is note 1 | This is note 2
Ana is on the Payments team | Bo is on the Search team
"""


@pytest.mark.parametrize(("rows", "is_changed"), [(CHANGED, True), (COMPATIBLE, False)])
def test_a_fact_changes_when_only_its_value_does(rows, is_changed):
    pairs = [row.split(" | ") for row in rows.strip().splitlines()]
    both_ways = [*pairs, *(pair[::-1] for pair in pairs)]
    assert [pair for pair in both_ways if facts.contradict(*pair) != is_changed] == []


def test_the_newest_fact_leads_and_the_older_are_marked_wherever_they_are_served(here):
    for version in (14, 16):
        here.run("remember", f"Staging database is Postgres {version}")
    newest = here.json("remember", "Staging database is Postgres 17", env=inside(CODER))["id"]
    question = "which Postgres is the staging database?"
    for said in (
        here.prompt(question, "b"),
        here.hook("session-start", RUNNER),
        here.run("recall", question),
    ):
        first, *older = [line for line in said.splitlines() if "is Postgres 1" in line]
        assert "Postgres 17" in first
        assert said.count(f"OVERRIDDEN by {newest[-8:]}") == len(older) == 2


def test_facts_about_different_files_do_not_clash(here):
    for name, seconds in (("pay.py", 5), ("mail.py", 30)):
        (here.repo / name).write_text("TIMEOUT = 1\n")
        here.run("remember", f"The timeout is {seconds} seconds", "--file", name)
    assert here.json("rule", "conflicts") == []
