"""Keeps a home's secret key, which Django uses to sign logins and jobs."""

import os
import secrets

from memory.core import paths


def site_key() -> str:
    """Return the home's key, making it the first time. Jobs signed with another do not run."""
    file = paths.home() / "secret-key"
    try:
        if not file.exists():
            draft = file.with_suffix(f".{os.getpid()}")
            draft.touch(0o600)
            draft.write_text(secrets.token_urlsafe(48), "utf-8")
            try:
                os.link(draft, file)
            except FileExistsError:
                pass
            except OSError:
                # Some file systems have no hard links.
                os.replace(draft, file)
            draft.unlink(missing_ok=True)
        return file.read_text("utf-8").strip() or secrets.token_urlsafe(48)
    except OSError:
        # No home yet, or an unusable one: `--help` and `doctor` run all the same, and sign nothing.
        return secrets.token_urlsafe(48)
