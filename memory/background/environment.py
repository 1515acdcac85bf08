"""Chooses which of a caller's environment variables reach a worker and the tools it runs."""

from memory.core import caller, credentials, paths, storevars

BASIC = ("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "TMPDIR", "SYSTEMROOT", "USERPROFILE")
# Where git finds the user's own ignore rules.
FOR_GIT = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
# The certificates and proxy through which a key must be sent.
FOR_NETWORK = ("SSL_CERT_FILE", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy")
FOR_HOSTED_EMBEDDINGS = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "NODE_EXTRA_CA_CERTS", *FOR_NETWORK)
GITHUB_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")
ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def hosted_embeddings_wanted() -> bool:
    return caller.current().switch("AISQUARE_BRAIN_EMBED", default=False)


def basic(*, with_key: bool) -> dict[str, str]:
    """Return the variables that any child process gets, and with `with_key` those for OpenAI."""
    env = caller.current().env
    names = BASIC + FOR_HOSTED_EMBEDDINGS if with_key else BASIC
    return {name: env[name] for name in names if name in env}


def for_git() -> dict[str, str]:
    """Return the environment in which to run git."""
    env = caller.current().env
    given = {name: env[name] for name in (*BASIC, *FOR_GIT) if name in env}
    return given | {"GIT_NO_LAZY_FETCH": "1"}


def _for_connectors() -> dict[str, str]:
    """GitHub's tokens are passed on only once a connector follows GitHub."""
    from aisquare_site.transfer.models import Connector

    env = caller.current().env
    names = (*GITHUB_TOKENS, *ENTERPRISE_TOKENS, *FOR_NETWORK)
    given = {name: env[name] for name in names if name in env}
    return given if given and Connector.objects.filter(kind="github").exists() else {}


def for_worker() -> dict[str, str]:
    who = caller.current()
    with_key = hosted_embeddings_wanted() and who.switch("AISQUARE_BRAIN", default=True)
    knobs = {name: value for name, value in who.env.items() if name.startswith("AISQUARE_BRAIN")}
    knobs |= {name: who.env[name] for name in FOR_GIT if name in who.env}
    knobs |= _for_connectors() | storevars.among(who.env)
    if credentials.exist():
        knobs |= {name: who.env[name] for name in FOR_NETWORK if name in who.env}
    return basic(with_key=with_key) | knobs | {"AISQUARE_HOME": str(paths.home())}
