"""Says which of the package's extras this installation has, and how to add one."""

import sys
from importlib.util import find_spec

from memory.core import storevars
from memory.core.errors import AisquareError

BRAIN, POSTGRES, SYMBOLS = "brain", "postgres", "symbols"
MODULES = {
    BRAIN: ("onnxruntime", "tokenizers", "huggingface_hub", "numpy"),
    POSTGRES: ("psycopg", "psycopg_pool"),
    SYMBOLS: ("tree_sitter",),
}


def is_installed(extra: str) -> bool:
    """Return whether an extra's libraries are there, without loading them."""
    return all(map(find_spec, MODULES[extra]))


def installed() -> set[str]:
    """Return the extras that a reinstall must name, to keep what this installation has."""
    import platform  # Hooks need not load it.

    # Everywhere else, the plain install has the parsers.
    is_arm_linux = (platform.system(), platform.machine()) == ("Linux", "aarch64")
    return {
        extra for extra in MODULES if is_installed(extra) and (extra != SYMBOLS or is_arm_linux)
    }


def how_to_add(extra: str) -> str:
    """Return a sentence with the command that adds an extra to this installation."""
    from memory.core.system import origin  # Reading the packages' metadata is slow.

    return f"Add it with `{origin.addition({extra, *installed()})}`."


def missing_brain() -> AisquareError:
    message = "The local model needs the `brain` extra, which is not installed."
    if sys.version_info >= (3, 15):
        message += " ONNX Runtime has wheels for Python 3.11 to 3.14, and may have none for this."
    return AisquareError("brain_unavailable", f"{message} {how_to_add(BRAIN)}")


def missing_postgres() -> AisquareError:
    message = (
        f"{storevars.URL} is set, but the `postgres` extra is not installed. "
        f"The database was left as it is. {how_to_add(POSTGRES)}"
    )
    return AisquareError("store_misconfigured", message)
