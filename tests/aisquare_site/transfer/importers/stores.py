"""Other tools' stores, written here with only the columns that matter."""

import sqlite3
from contextlib import closing

WHEN = "2026-03-01T10:00:00+00:00"
OLD_PROJECT = "prj_" + "a" * 24


def uid(kind, number):
    return f"{kind}_{number:026d}"


def database(path, **tables):
    """Each table is a list of rows. A column that a row leaves out is NULL."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as made, made:
        for name, rows in tables.items():
            columns = list(dict.fromkeys(column for row in rows for column in row)) or ["id"]
            made.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            values = [[row.get(column) for column in columns] for row in rows]
            made.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", values)
    return path


def execute(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as made:
        made.executescript(script)
    return path


def files(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def old_home(folder, root, texts=("Staging runs on port 8080",), **tables):
    entries = [
        {"id": uid("ctx", number), "project_id": OLD_PROJECT, "text": text, "tags": '["ops"]'}
        | {"source": "cli", "created_at": WHEN, "updated_at": WHEN, "deleted_at": None}
        for number, text in enumerate(texts)
    ]
    project = [{"id": OLD_PROJECT, "root": str(root)}]
    return database(folder / "context.db", **{"entry": entries, "project": project} | tables)


def memosq_row(number, summary, **fields):
    return {
        "id": number,
        "timestamp": f"2026-03-01T10:{number:02d}:00.5",
        "agent": "codex",
        "action": "fixed",
        "summary": summary,
        "outcome": "success",
    } | fields
