"""The resident's entry point. `control.start` passes the descriptor of the lock that it holds."""

import os
import sys

from aisquare_site.cli import startup

if __name__ == "__main__":
    os.umask(0o077)
    lock = int(sys.argv[1])
    os.set_inheritable(lock, False)
    startup.load_django(everything=False)

    from aisquare_site.cli.resident.server import ResidentServer

    ResidentServer(lock).run()
