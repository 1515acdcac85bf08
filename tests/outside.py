"""The world outside a test's scratch home, noted on import, before any fixture hides it."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"
# For package installers only, which need the real PATH, registry settings and cache.
ENVIRON = dict(os.environ)


def installer_settings():
    """What pip and uv need, under a scratch HOME, to get the locked releases from this machine's
    index and cache."""
    home, lock = Path(ENVIRON.get("HOME", "/")), CHECKOUT / "requirements.lock"
    usual = {
        "PIP_CONFIG_FILE": home / ".config/pip/pip.conf",
        "PIP_CACHE_DIR": home / ".cache/pip",
        "UV_CACHE_DIR": home / ".cache/uv",
        # Both split these at spaces.
        **dict.fromkeys(("PIP_CONSTRAINT", "UV_CONSTRAINT"), lock.as_uri()),
    }
    wanted = ("PIP_", "UV_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    own = {name: value for name, value in ENVIRON.items() if name.upper().startswith(wanted)}
    # These would lead out of the scratch home.
    own = {name: value for name, value in own.items() if not name.startswith("UV_TOOL_")}
    return {name: str(value) for name, value in usual.items()} | own
