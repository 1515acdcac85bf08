"""The manual stays true to the product."""

import re

import pytest

from aisquare_site.cli import catalog
from memory.core import config
from tests.aisquare_site.cli import reference
from tests.outside import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES if page != reference.PAGE)


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    outside_code = re.sub(r"`[^`]*`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", outside_code):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_names_every_page():
    assert [
        page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()
    ] == []


def test_every_command_and_setting_is_mentioned():
    assert [
        name for name in catalog.NAMES if not re.search(rf"(aisquare |`){name}\b", MANUAL)
    ] == []
    settings = (CHECKOUT / "docs/settings.md").read_text()
    assert [key for key in config.SETTINGS if f"`{key}`" not in settings] == []


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "Run `make docs`."
