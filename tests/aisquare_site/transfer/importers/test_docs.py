import re
import shlex

from aisquare_site.cli import dispatch
from tests.outside import CHECKOUT


def test_every_command_of_ours_on_the_page_about_moving_parses():
    page = (CHECKOUT / "docs/moving.md").read_text()
    lines = re.findall(r"(?:^|`)aisquare ([^`\n]+)", page, re.MULTILINE)
    assert len(lines) > 30
    for name, *words in map(shlex.split, lines):
        assert dispatch.command(name).create_parser("aisquare", name).parse_args(words).method
