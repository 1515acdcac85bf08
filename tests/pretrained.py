"""The default embedding model, downloaded once into the checkout's cache."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from memory.core.system import extras
from memory.embeddings.active_model import DEFAULT, DEFAULT_REVISION
from tests import outside
from tests.world import scratch_env

CACHE = outside.CHECKOUT / ".cache/huggingface"
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
DOWNLOAD = f"""
from huggingface_hub import hf_hub_download
for name in {FILES!r}:
    hf_hub_download({DEFAULT!r}, name, revision={DEFAULT_REVISION!r})
"""


class Unavailable(Exception):
    pass


def download_env():
    """What a download needs of the real environment, and no token."""
    passed = {
        name: value
        for name, value in outside.ENVIRON.items()
        if name in CERTIFICATES or (name.startswith("HF_HUB_") and "TOKEN" not in name)
    }
    return passed | {"HF_HUB_CACHE": str(CACHE)}


@cache
def folder():
    if not extras.is_installed(extras.BRAIN):
        raise Unavailable("The `brain` extra is not installed.")
    if found := _cached():
        return found
    with tempfile.TemporaryDirectory() as home:
        env = scratch_env(home) | download_env()
        done = subprocess.run(
            [sys.executable, "-c", DOWNLOAD], env=env, capture_output=True, text=True
        )
    if found := _cached():
        return found
    raise Unavailable(f"{DEFAULT} could not be downloaded: {done.stderr.strip()[-200:]}")


def _cached() -> Path | None:
    snapshots = CACHE.glob(f"models--{DEFAULT.replace('/', '--')}/snapshots/{DEFAULT_REVISION}")
    return next((s for s in snapshots if all((s / name).exists() for name in FILES)), None)
