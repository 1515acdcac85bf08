"""Names the variables that choose the database. The launcher uses this, so it imports nothing."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

URL = "AISQUARE_DATABASE_URL"
SECRET_KEY = "AISQUARE_SECRET_KEY"


def among(env: "Mapping[str, str]") -> dict[str, str]:
    """Return the variables that another process needs to reach the same store.

    They include PG*, from which libpq takes whatever the URL leaves out.
    """
    if not env.get(URL, "").strip():
        return {}
    return {
        name: env[name] for name in sorted(env) if name in (URL, SECRET_KEY) or name[:2] == "PG"
    }
