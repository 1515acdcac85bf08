"""Holds every entry's vector in memory, and keeps up by reading only the new rows."""

import threading
from dataclasses import dataclass

import numpy as np
from django.db import connection

from memory.embeddings.encoder import Encoder, Floats
from memory.models import Entry

# Growing by blocks never copies what is held, so memory has no peak.
BLOCK = 2_048
PASSAGE_TOKENS = 64
ROW = np.dtype([("pk", np.int64), ("revision", np.int32), ("scope", np.int32)])


class Matrix:
    """The vectors of all entries, shared between threads. It is search's `MeaningIndex`.

    Rows are filled before they are counted, so a reader needs no lock.
    """

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._blocks: list[Floats] = []
        self._rows = np.zeros(0, ROW)
        self._places: dict[int, int] = {}
        self._scopes: dict[str, int] = {}
        self._size = self._last_id = 0
        self._updating = threading.Lock()

    def catch_up(self) -> None:
        while self.read_some(500, wait=True):
            pass

    def read_some(self, most: int, *, wait: bool) -> bool:
        """Read up to `most` new vectors, and return whether there may be more."""
        if not self._updating.acquire(wait):
            return True
        try:
            with connection.cursor() as cursor:
                # Plain SQL, as this runs on every prompt. The || stops SQLite from choosing the
                # index on `model` over the primary key.
                cursor.execute(
                    'SELECT vector.id, entry_id, vector.revision, scope, "values"'
                    " FROM memory_vector AS vector CROSS JOIN memory_entry AS entry"
                    " WHERE entry.id = entry_id AND vector.id > %s AND model || '' = %s"
                    " ORDER BY vector.id LIMIT %s",
                    [self._last_id, self.encoder.model.key, most],
                )
                rows = cursor.fetchall()
            for self._last_id, *row in rows:
                self._put(*row)
            return len(rows) == most
        finally:
            self._updating.release()

    def count(self, scopes: list[str]) -> int:
        """Return how many vectors belong to these scopes."""
        return int(self.within(scopes, self._size).sum())

    def is_fluent(self, text: str) -> bool:
        return self.encoder.is_fluent(text)

    def closeness(self, question: str) -> "Closeness | None":
        """Compare a question with every entry. Return None if the model cannot read it."""
        if not self.encoder.reads(question):
            return None
        return self._compared([self.encoder.encode(question)])[0]

    def of_passages(self, texts: list[str]) -> list["Closeness"]:
        """Compare each short text with every entry."""
        return self._compared([self.encoder.encode(text, PASSAGE_TOKENS) for text in texts])

    def within(self, scopes: list[str], size: int) -> np.ndarray:
        """Return a mask of the first `size` rows that belong to these scopes."""
        codes = self._rows["scope"][:size]
        return np.isin(codes, [self._scopes.get(scope, -1) for scope in scopes], kind="sort")

    def _compared(self, vectors: list[Floats]) -> list["Closeness"]:
        size, baseline = self._size, self.encoder.model.baseline
        cosines = np.zeros((len(vectors), size), np.float32)
        for start in range(0, size, BLOCK):
            block = self._blocks[start // BLOCK][: size - start]
            for number, vector in enumerate(vectors):
                cosines[number, start : start + BLOCK] = block @ vector
        return [Closeness(self, (row - baseline) / (1 - baseline)) for row in cosines]

    def _put(self, pk: int, revision: int, scope: str, values: bytes) -> None:
        if not values:
            return
        place = self._places.get(pk, self._size)
        if place == len(self._rows):
            self._blocks.append(np.zeros((BLOCK, self.encoder.model.dimensions), np.float32))
            self._rows = np.concatenate([self._rows, np.zeros(BLOCK, ROW)])
        self._blocks[place // BLOCK][place % BLOCK] = np.frombuffer(values, "<f2")
        self._rows[place] = pk, revision, self._scopes.setdefault(scope, len(self._scopes))
        self._places[pk] = place
        self._size = max(self._size, place + 1)


@dataclass(frozen=True, eq=False)
class Closeness:
    """How close one text is to every entry in meaning: 0 is unrelated, and 1 the same."""

    matrix: Matrix
    values: Floats

    def closest(self, least: float, scopes: list[str] | None = None, most: int = 0) -> list[int]:
        """Return primary keys, closest first. Some entries may have changed or gone since."""
        passing = self.values >= least
        if scopes:
            passing &= self.matrix.within(scopes, len(passing))
        places = np.flatnonzero(passing)
        if 0 < most < len(places):
            places = np.sort(places[np.argpartition(-self.values[places], most)[:most]])
        places = places[np.argsort(-self.values[places], kind="stable")]
        pks: list[int] = self.matrix._rows["pk"][places].tolist()
        return pks

    def last_known(self, pk: int) -> float | None:
        """Return an entry's closeness by its latest vector, which may be out of date."""
        place = self.matrix._places.get(pk, len(self.values))
        return float(self.values[place]) if place < len(self.values) else None

    def of(self, entry: Entry) -> float | None:
        """Return an entry's closeness, or None unless the vector is of its current revision."""
        if (value := self.last_known(entry.pk)) is None:
            return None
        revision = self.matrix._rows["revision"][self.matrix._places[entry.pk]]
        return value if revision == entry.revision else None
