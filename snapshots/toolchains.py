"""Works out how a project is built, tested and linted, from the files at its top.

Only the names of scripts and targets are taken from those files, never their text.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from memory.core.parsers import tomltext
from snapshots.files import sources
from snapshots.files.exclusions import FileExcluded

BUILD, TEST, LINT, RUN = "Build", "Test", "Lint", "Run"
PURPOSES = {
    BUILD: "build|all|compile|dist|package",
    TEST: "tests?|spec|e2e|check|ci|verify",
    LINT: "lint|fmt|format|type-?check|types|check-types|vet|mypy|clippy|analy[sz]e|phpstan",
    RUN: "run|dev|start|serve",
}
MAX_PER_PURPOSE = 3
RULE = re.compile(r"^([\w.-][\w. -]{0,200}+):(?!:?=)", re.MULTILINE)
RECIPE = re.compile(r"^@?([\w-]++)[^:\n]{0,200}+:(?!=)", re.MULTILINE)
NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
PYTHON_LOCKS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
# A tool, what it is for, its command, and the files beside pyproject.toml that may configure it.
PYTHON_TOOLS = (
    ("pytest", TEST, "pytest", "pytest.ini conftest.py tests/conftest.py"),
    ("tox", TEST, "tox", "tox.ini"),
    ("nox", TEST, "nox", "noxfile.py"),
    ("ruff", LINT, "ruff check .", "ruff.toml .ruff.toml"),
    ("mypy", LINT, "mypy .", "mypy.ini .mypy.ini"),
    ("pyright", LINT, "pyright", "pyrightconfig.json"),
    ("flake8", LINT, "flake8", ".flake8"),
    ("black", LINT, "black --check .", ""),
)

Commands = Iterator[tuple[str, str]]


def note(top: Path, name: str) -> str:
    """Return the fact to remember about one of `FILES`, with the commands that it suggests."""
    fact, find_commands = FILES[name]
    commands = list(dict.fromkeys(find_commands(top, _read(top, name))))
    for purpose in PURPOSES:
        if fitting := [f"`{command}`" for wanted, command in commands if wanted == purpose]:
            fact += f" {purpose}: {', '.join(fitting[:MAX_PER_PURPOSE])}."
    return fact


def _read(top: Path, name: str) -> str:
    try:
        return sources.source_of(
            name, sources.bytes_of(top / name), "off", even_generated=True
        ).text
    except FileExcluded:
        return ""


def _has(top: Path, names: str) -> bool:
    return any((top / name).exists() for name in names.split())


def _table(parse: Callable[[str], Any], content: str, key: str) -> dict[str, Any]:
    """Return one table of a JSON or TOML file, or an empty one if the file is broken."""
    try:
        found = parse(content).get(key)
    except (ValueError, AttributeError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _known_targets(runner: str, names: Iterable[str]) -> Commands:
    for name in sorted(names, key=len):
        for purpose, words in PURPOSES.items():
            if re.fullmatch(rf"(?:{words})(?:[:_-][a-z0-9:_-]{{1,24}})?", name):
                yield purpose, f"{runner} {name}"


def _fixed(**commands: str) -> Callable[[Path, str], Commands]:
    return lambda top, content: ((name.title(), line) for name, line in commands.items())


def _make(top: Path, content: str) -> Commands:
    return _known_targets("make", " ".join(RULE.findall(content)).split())


def _just(top: Path, content: str) -> Commands:
    return _known_targets("just", RECIPE.findall(content))


def _node(top: Path, content: str) -> Commands:
    named = re.search(r'"packageManager"\s{0,9}:\s{0,9}"(npm|pnpm|yarn|bun)@', content)
    locked = next((tool for lock, tool in NODE_LOCKS.items() if _has(top, lock)), "npm")
    scripts = _table(json.loads, content, "scripts")
    real = [name for name, line in scripts.items() if "no test specified" not in str(line)]
    return _known_targets(f"{named[1] if named else locked} run", real)


def _composer(top: Path, content: str) -> Commands:
    yield from _known_targets("composer", _table(json.loads, content, "scripts"))
    if _has(top, "phpunit.xml phpunit.xml.dist"):
        yield TEST, "vendor/bin/phpunit"


def _pyproject(top: Path, content: str) -> Commands:
    runner = next((words for lock, words in PYTHON_LOCKS.items() if _has(top, lock)), "")
    if _table(tomltext.parse, content, "build-system"):
        yield BUILD, runner.replace("run ", "build") or "python -m build"
    configured = _table(tomltext.parse, content, "tool")
    tools = [
        (purpose, runner + command)
        for tool, purpose, command, files in PYTHON_TOOLS
        if tool in configured
        or _has(top, files)
        or re.search(rf"""["']{tool}["'\[<>=~ ]|^{tool} ?=""", content, re.MULTILINE)
    ]
    yield from tools
    if _has(top, "manage.py") and TEST not in dict(tools):
        yield TEST, f"{runner}python manage.py test"


def _setup(top: Path, content: str) -> Commands:
    if not _has(top, "pyproject.toml"):
        yield BUILD, "python -m build"
        yield from _pyproject(top, content)


def _go(top: Path, content: str) -> Commands:
    yield from {BUILD: "go build ./...", TEST: "go test ./..."}.items()
    has_linter = _has(top, ".golangci.yml .golangci.yaml .golangci.toml")
    yield LINT, "golangci-lint run" if has_linter else "go vet ./..."


def _ruby(top: Path, content: str) -> Commands:
    if _has(top, ".rspec spec"):
        yield TEST, "bundle exec rspec"
    elif _has(top, "bin/rails"):
        yield TEST, "bin/rails test"
    elif _has(top, "Rakefile") and _has(top, "test"):
        yield TEST, "bundle exec rake test"
    if _has(top, ".rubocop.yml"):
        yield LINT, "bundle exec rubocop"


def _maven(top: Path, content: str) -> Commands:
    tool = "./mvnw" if _has(top, "mvnw") else "mvn"
    yield from {BUILD: f"{tool} package", TEST: f"{tool} test"}.items()


def _gradle(top: Path, content: str) -> Commands:
    tool = "./gradlew" if _has(top, "gradlew") else "gradle"
    yield from {BUILD: f"{tool} build", TEST: f"{tool} test"}.items()


def _cmake(top: Path, content: str) -> Commands:
    yield BUILD, "cmake -B build && cmake --build build"
    if re.search(r"(?i)enable_testing|include ?\(ctest", content):
        yield TEST, "ctest --test-dir build"


FILES: dict[str, tuple[str, Callable[[Path, str], Commands]]] = {
    "pyproject.toml": ("This is a Python project, configured in pyproject.toml.", _pyproject),
    "setup.py": ("This is a Python package, built by setup.py.", _setup),
    "package.json": ("This is a Node.js project; package.json lists its scripts.", _node),
    "Cargo.toml": (
        "This is a Rust project, configured in Cargo.toml.",
        _fixed(build="cargo build", test="cargo test", lint="cargo clippy"),
    ),
    "go.mod": ("This is a Go module, declared in go.mod.", _go),
    "Gemfile": ("This is a Ruby project; the Gemfile lists its gems.", _ruby),
    "pom.xml": ("This is a Java project, built by Maven from pom.xml.", _maven),
    "build.gradle": ("Gradle builds this project from build.gradle.", _gradle),
    "build.gradle.kts": ("Gradle builds this project from build.gradle.kts.", _gradle),
    "composer.json": ("This is a PHP project; composer.json lists its packages.", _composer),
    "Package.swift": (
        "This is a Swift package, declared in Package.swift.",
        _fixed(build="swift build", test="swift test"),
    ),
    "CMakeLists.txt": ("CMake builds this project from CMakeLists.txt.", _cmake),
    "Makefile": ("The Makefile has this project's common commands.", _make),
    "justfile": ("The justfile has this project's common commands.", _just),
    "Dockerfile": ("The Dockerfile builds this project's container image.", _fixed()),
}
