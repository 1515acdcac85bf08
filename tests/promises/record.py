"""Bring the records up to date: `python -m tests.promises.record [FORMAT_NAME]`.

It adds to the interface record and never removes from it. With a name, it also stores a home in
today's format. Do that when a release changes the format, and never replace a stored one.
"""

import os
import sys
import tempfile

from aisquare_site import startup
from tests.promises import formats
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
        lines = interface.current(played.answers) | interface.recorded()
        interface.RECORD.write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    main(*sys.argv[1:])
