"""Turns text into a unit vector with ONNX Runtime. Import it only through `loader.load`."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memory.core import text as texts
from memory.embeddings import active_model

Floats = NDArray[np.float32]

TOKENS = 256
CHARS_PER_TOKEN = 12
# English models have some 30,000 tokens, and multilingual ones 120,000 or more.
MULTILINGUAL_TOKENS = 100_000
LAST_LATIN = "\u024f"
# English comes to about four letters a token, and other languages in its script to under three.
FLUENT_LETTERS_PER_TOKEN = 3.3
_ENGLISH = re.compile(
    r"\b(?:the|to|of|and|for|with|how|what|why|when|it|this|that|not|can|does|from|is|are)\b", re.I
)
UNRELATED = (
    "The invoice is due at the end of March.",
    "Rotate the signing keys every ninety days.",
    "How do I centre a button on the page?",
    "Penguins huddle together through the winter.",
    "The compiler rejects a missing semicolon.",
    "Add two eggs and whisk until smooth.",
)


class Encoder:
    def __init__(self, model: active_model.EmbeddingModel, folder: Path) -> None:
        self.model = model
        self._tokenizer = Tokenizer.from_file(str(folder / active_model.TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(TOKENS)
        self._is_multilingual = self._tokenizer.get_vocab_size(False) >= MULTILINGUAL_TOKENS
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            str(folder / active_model.WEIGHTS), options, ["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        # The allocator keeps the working memory of every thread that ever ran the model.
        self._runner = ThreadPoolExecutor(1, "encoder")

    def reads(self, text: str) -> bool:
        """Return whether the model can read the text's script.

        To an English model, any two texts in another script look alike.
        """
        letters = [letter for letter in text[:1_000] if letter.isalpha()]
        foreign = 0 if self._is_multilingual else sum(letter > LAST_LATIN for letter in letters)
        return foreign < len(letters) / 4

    def is_fluent(self, text: str) -> bool:
        """Return whether the model knows the text's language well enough to match it alone.

        For German, say, an English model can only help to rank.
        """
        if not self.reads(text):
            return False
        if self._is_multilingual or _ENGLISH.search(text):
            return True
        words = " ".join(re.findall(r"[^\W\d_]+", text[:1_000]))
        tokens = len(self._tokenizer.encode(words, add_special_tokens=False))
        return len(words.replace(" ", "")) >= FLUENT_LETTERS_PER_TOKEN * tokens

    def encode(self, text: str, most_tokens: int = TOKENS) -> Floats:
        """Return a text's vector.

        Texts are not batched, because a quantised model's result depends on the rest of the batch.
        """
        ids = self._tokenizer.encode(texts.clean(text[: most_tokens * CHARS_PER_TOKEN])).ids
        row = np.array([ids[:-1][: most_tokens - 1] + ids[-1:]], np.int64)
        given = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        inputs = {name: given[name] for name in self._inputs}
        states = self._runner.submit(self._session.run, None, inputs).result()[0][0]
        if states.ndim == 2:
            states = states[0] if self.model.pooling == "cls" else states.mean(axis=0)
        vector: Floats = (states / (np.linalg.norm(states) or 1)).astype(np.float32)
        return vector

    def stored(self, text: str) -> bytes:
        """Return a text's vector as bytes for the database, or none if the model cannot read it."""
        return self.encode(text).astype("<f2").tobytes() if self.reads(text) else b""

    def measure(self) -> tuple[int, float]:
        """Return the model's dimensions, and the cosine that it gives unrelated texts."""
        vectors = np.array([self.encode(text) for text in UNRELATED])
        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        if not cosines.mean() < 0.98:
            raise ValueError("it gives every text the same vector")
        return vectors.shape[1], round(max(float(cosines.mean()), 0), 3)
