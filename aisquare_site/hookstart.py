"""Starts the launcher for a connected hook, as `python -I -S hookstart.py hook NAME`.

That skips the console script and `site`. It saves a warm hook 11 ms of CPU in a virtual
environment made with pip 23, whose script imports `re`, 2 ms under pipx, and under 1 ms with
pip 26 and no `.pth` file that runs code.

Python compiles a script at every run, so the launcher is imported, from its cached bytecode.
"""

import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    from aisquare_site.launcher import main

    sys.exit(main())
