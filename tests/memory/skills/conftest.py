import pytest

from tests.aisquare_site.agents.recall.asking import Memory


@pytest.fixture
def cli(store):
    return Memory(store)


@pytest.fixture
def folder(home):
    """Makes a skill's folder."""

    def make(name="deploy-web", description="Release the web app to staging", body="Run it.\n"):
        made = home / "mine" / name
        made.mkdir(parents=True, exist_ok=True)
        (made / "SKILL.md").write_text(
            f"---\nname: {name}\ndescription: {description}\n---\n{body}"
        )
        return made

    return make
