"""Bring the records up to date: `python -m tests.promises.record [FORMAT_NAME]`.

It adds what the user docs now show to interface.txt, and removes nothing. With a name, it also
stores a home in today's format. Do that when a release changes the format, and never replace a
stored one.
"""

import os
import sys
import tempfile

from aisquare_site.cli import startup
from tests.outside import CHECKOUT
from tests.promises import formats
from tests.promises.manual import Manual
from tests.world import World, scratch_env


def main(format_name=None):
    with tempfile.TemporaryDirectory(prefix="home-") as home:
        os.environ.clear()
        os.environ.update(scratch_env(home))
        startup.load_django(everything=True)
        from tests.promises import interface, scenario

        played = scenario.Scenario(World(home))
        played.play()
        if format_name:
            formats.store(played.homes, formats.FOLDER / format_name)
        played.finish()
        shown = interface.promised(interface.current(played.answers), Manual(CHECKOUT))
        interface.RECORD.write_text(interface.as_record(shown | interface.recorded()), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
