"""Puts the apps together. Every hook imports this file, so it imports nothing."""

__version__ = "1.0.0"
PACKAGES = ("aisquare_site", "bus", "memory", "snapshots")
# For `python -c`, where no installed command is at hand.
LAUNCH = "from aisquare_site.launcher import main; raise SystemExit(main())"
