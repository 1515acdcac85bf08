"""Reduces English words to their stems, from any thread."""

import sys
import threading
from functools import cache, lru_cache
from typing import Any

if sys.version_info < (3, 15):
    from Stemmer import Stemmer as new_stemmer
else:
    # PyStemmer has no wheel for 3.15. This is its makers' port to Python, with the same results.
    from snowballstemmer import stemmer as new_stemmer

_stemming = threading.Lock()


@lru_cache(maxsize=20_000)
def stem(word: str, algorithm: str = "porter") -> str:
    """Return a lower-case word's stem. The default algorithm is that of SQLite's index."""
    with _stemming:
        return str(_stemmer(algorithm).stemWord(word))


@cache
def _stemmer(algorithm: str) -> Any:
    return new_stemmer(algorithm)
