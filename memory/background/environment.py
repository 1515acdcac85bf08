"""Chooses which of a caller's environment variables reach a worker and the tools it runs."""

from memory.core import caller

BASIC = ("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "TMPDIR")
FOR_WINDOWS = ("SYSTEMROOT", "USERPROFILE", "USERNAME", "APPDATA", "TEMP", "PATHEXT", "COMSPEC")
# Where git finds the user's own ignore rules.
FOR_GIT = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "HOMEDRIVE", "HOMEPATH")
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
    names = BASIC + FOR_WINDOWS + FOR_HOSTED_EMBEDDINGS * with_key
    return {name: env[name] for name in names if name in env}
