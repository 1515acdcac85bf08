import pytest

from tests.bus.code.crew import Agent
from tests.inprocess import InProcess
from tests.world import CODER, OTHER_CODER, PLANNER, RUNNER

APP = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def shop(store):
    """A repository with two committed files, and a planner in its main checkout."""
    shop = InProcess(store)
    planner = Agent(shop, PLANNER, "planner", shop.repo)
    planner.commit({"app.py": APP, "other.py": "other\n", ".gitignore": "*.log\n"})
    return shop


@pytest.fixture
def coder(shop):
    return Agent.in_worktree(shop, CODER, "coder", "w1")


@pytest.fixture
def other(shop):
    return Agent.in_worktree(shop, OTHER_CODER, "coder", "w2")


@pytest.fixture
def runner(shop):
    return Agent.in_worktree(shop, RUNNER, "runner", "w3")


@pytest.fixture
def together(shop):
    """Two coders and a runner in the main checkout."""
    cast = [(CODER, "coder"), (OTHER_CODER, "coder"), (RUNNER, "runner")]
    return [Agent(shop, session, role, shop.repo) for session, role in cast]
