"""The world outside a test's scratch home, noted on import, before any fixture hides it."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"
# For package installers only, which need the real PATH, registry settings and cache.
ENVIRON = dict(os.environ)


def pip_settings():
    """What pip needs, under a scratch HOME, to reach this machine's index and cache."""
    home = Path(ENVIRON.get("HOME", "/"))
    usual = {"PIP_CONFIG_FILE": home / ".config/pip/pip.conf", "PIP_CACHE_DIR": home / ".cache/pip"}
    wanted = ("PIP_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    own = {name: value for name, value in ENVIRON.items() if name.upper().startswith(wanted)}
    return {name: str(path) for name, path in usual.items()} | own
