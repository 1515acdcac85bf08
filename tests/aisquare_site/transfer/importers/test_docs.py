import re
import shlex

from aisquare_site.cli import dispatch
from tests.outside import CHECKOUT


def test_every_command_of_ours_in_the_section_about_moving_parses():
    page = (CHECKOUT / "docs/import-export.md").read_text()
    moving = page.partition("\n## Moving from another tool\n")[2]
    lines = re.findall(r"(?:^|`)aisquare ([^`\n]+)", moving, re.MULTILINE)
    assert len(lines) > 30
    for name, *words in map(shlex.split, lines):
        assert dispatch.command(name).create_parser("aisquare", name).parse_args(words).method
