"""Reads how a server is deployed from its environment. See docs/server.md."""

import re

from memory.core import caller
from memory.core.errors import AisquareError

_PUBLIC_URL = re.compile(r"https://([a-z0-9.-]{1,253}|\[[0-9a-f:]{2,45}\])(:\d{1,5})?")


def public_url() -> str:
    """Return the URL at which a proxy offers this server over TLS, or an empty string."""
    url = caller.current().env.get("AISQUARE_PUBLIC_URL", "").strip().lower().rstrip("/")
    if url and not _PUBLIC_URL.fullmatch(url):
        message = "AISQUARE_PUBLIC_URL must be like https://memory.example.com, with no path."
        raise AisquareError("invalid_value", message)
    return url.removesuffix(":443")


def logs_json() -> bool:
    chosen = caller.current().env.get("AISQUARE_LOG_FORMAT", "").strip().lower()
    if chosen not in ("", "text", "json"):
        raise AisquareError("invalid_value", "AISQUARE_LOG_FORMAT must be text or json.")
    return chosen == "json"
