"""A real ONNX embedding model of a few kilobytes, so that vectors need no download."""

import random
import string
import struct

import pytest

from memory.core.system import extras

DIMENSIONS = 16
FLOAT, INT64 = 1, 7


def write(folder):
    """It looks each letter up in a table of random numbers."""
    if not extras.is_installed(extras.BRAIN):
        pytest.skip("The `brain` extra is not installed.")
    from tokenizers import Tokenizer, models

    folder.mkdir()
    letters = {letter: number for number, letter in enumerate(string.printable)}
    Tokenizer(models.BPE(letters, [], unk_token="?")).save(str(folder / "tokenizer.json"))
    seeded = random.Random(0)
    table = b"".join(struct.pack("<f", seeded.gauss()) for _ in range(len(letters) * DIMENSIONS))
    graph = _message(
        (1, _message((1, b"table"), (1, b"input_ids"), (2, b"states"), (4, b"Gather"))),
        (2, b"letters"),
        (5, _message((1, len(letters)), (1, DIMENSIONS), (2, FLOAT), (8, b"table"), (9, table))),
        (11, _tensor(b"input_ids", INT64)),
        (12, _tensor(b"states", FLOAT)),
    )
    (folder / "model.onnx").write_bytes(_message((1, 8), (7, graph), (8, _message((2, 17)))))
    return folder


def _tensor(name, element):
    return _message((1, name), (2, _message((1, _message((1, element))))))


def _message(*fields):
    """Protocol Buffers, with the field numbers of ONNX's schema."""
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)
