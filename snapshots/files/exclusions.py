"""Decides which files a snapshot leaves out, by their names and their content."""

import re
from enum import StrEnum

from memory.core.redaction import redact

MAX_FILE_BYTES = 1 << 20
MINIFIED_LINE_CHARS = 500
HEADER_LINES = 12


class ExclusionReason(StrEnum):
    BINARY = "binary"
    HUGE = "huge"
    GENERATED = "generated"
    SECRET = "secret"
    LINK = "link"
    UNREADABLE = "unreadable"


class FileExcluded(Exception):
    """Raised for a file that a snapshot leaves out."""

    def __init__(self, reason: ExclusionReason) -> None:
        self.reason = reason


def _words(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


# What tools fetch, build or keep for themselves. Left out even where nobody has ignored it.
TOOL_FOLDERS = _words(
    """.git .hg .jj .svn node_modules bower_components .venv site-packages __pycache__ .tox .nox
    .mypy_cache .pytest_cache .ruff_cache .hypothesis .gradle .next .nuxt .svelte-kit .terraform
    .yarn .turbo .parcel-cache htmlcov"""
)
SECRET_FOLDERS = _words(".ssh .gnupg .aws .azure .kube .secrets")
SECRET_NAMES = re.compile(
    r"\.env(?:rc|[._-].*)?|.*\.env|\.dev\.vars|id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)?"
    r"|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|my\.cnf)"
    r"|\.(?:\w+_history|vault[_-]pass.*)|kubeconfig"
    r"|\.?(?:secrets?|credentials|client_secret[^/]*|service[_-]?account[_-]?(?:key)?)"
    r"(?:\.\w+)?\.(?:json|ya?ml|toml|ini|cfg|conf|txt|properties|xml|csv)|\.?(?:secrets?|credentials)"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|ovpn|secret|tfvars|tfstate(?:\.backup)?)"
)
EXAMPLE_ENDINGS = (".example", ".sample", ".template", ".dist")
GENERATED_NAMES = _words(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json package.resolved"
    " go.sum repomix-output.xml"
)
GENERATED_ENDINGS = (
    *(".lock", ".min.js", ".min.css", ".js.map", ".mjs.map", ".css.map", ".ts.map", ".repomix.xml"),
    *(".pb.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".designer.cs", ".g.cs"),
)
BINARY_ENDINGS = _words(
    """png jpg jpeg gif webp ico bmp tiff avif psd pdf zip gz tgz bz2 xz zst 7z rar tar jar war whl
    so dylib dll exe o a class pyc pyo wasm mo woff woff2 ttf otf eot mp3 mp4 mov wav ogg webm
    sqlite sqlite3 parquet npy npz onnx safetensors docx xlsx pptx"""
)
# Matches a comment that starts by saying so, and not code or prose that mentions generated files.
GENERATED_MARK = re.compile(
    r"^[ \t]{0,8}(?:#(?!#)|//|/\*|<!--|--|;| \*)[\W_]{0,8}(?:@generated\b|auto-generated>"
    r"|(?:this (?:file|code) (?:is|was|has been) |code )?"
    r"(?:auto-?generated|automatically generated|generated\b.{0,160}do not (?:edit|modify)))",
    re.IGNORECASE | re.MULTILINE,
)


def by_name(path: str) -> ExclusionReason | None:
    """Return the reason to leave a file out that its path alone gives, or None."""
    *folders, name = path.lower().split("/")
    is_secret = SECRET_NAMES.fullmatch(name) and not name.endswith(EXAMPLE_ENDINGS)
    if is_secret or not SECRET_FOLDERS.isdisjoint(folders):
        return ExclusionReason.SECRET
    if "." in name and name.rpartition(".")[2] in BINARY_ENDINGS:
        return ExclusionReason.BINARY
    if name in GENERATED_NAMES or name.endswith(GENERATED_ENDINGS):
        return ExclusionReason.GENERATED
    return None if TOOL_FOLDERS.isdisjoint(folders) else ExclusionReason.GENERATED


def has_secret_in_name(path: str) -> bool:
    """Return whether a path holds a secret.

    Such a file is skipped: its path cannot be stored, and a redacted one would name no file.
    """
    return redact(path) != path


def looks_generated(path: str, content: str) -> bool:
    is_web = path.endswith((".js", ".mjs", ".cjs", ".css", ".svg"))
    if is_web and len(content) > MINIFIED_LINE_CHARS * (content.count("\n") + 5):
        return True
    return bool(GENERATED_MARK.search("\n".join(content[:2000].split("\n")[:HEADER_LINES])))
