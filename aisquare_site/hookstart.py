"""Starts the launcher for a connected hook, as `python -I -S hookstart.py hook NAME`.

That skips the console script, `site` and `os`, which would add a fifth to a warm hook, and far more
in a virtual environment made with pip 23, whose script imports `re`. Windows never starts here.

Python compiles a script at every run, so the launcher is imported, from its cached bytecode.
"""

import sys

if __name__ == "__main__":
    sys.path.append(__file__.rsplit("/", 2)[0])
    from aisquare_site.launcher import main

    sys.exit(main())
