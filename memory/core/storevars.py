"""Names the variables that choose the database. The launcher uses this, so it imports nothing."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

URL = "AISQUARE_DATABASE_URL"
SECRET_KEY = "AISQUARE_SECRET_KEY"


def url_in(env: "Mapping[str, str]") -> str:
    """Return the PostgreSQL URL, or "" for SQLite."""
    return env.get(URL, "").strip()


def among(env: "Mapping[str, str]") -> dict[str, str]:
    """Return the variables that another process needs to reach the same store.

    They include PG*, from which libpq takes whatever the URL leaves out.
    """
    if not url_in(env):
        return {}
    return {
        name: env[name] for name in sorted(env) if name in (URL, SECRET_KEY) or name[:2] == "PG"
    }
