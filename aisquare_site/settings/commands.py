"""As little of Django as the models need, since a hook may have to load all of it."""

from memory.store import location

# Earlier apps extend later apps' commands.
INSTALLED_APPS = [
    "aisquare_site",
    "aisquare_site.transfer",
    "snapshots",
    "bus",
    "memory.sync",
    "memory.wiki",
    "memory.skills",
    "memory.transcripts",
    "memory.playbook",
    "memory.rules",
    "memory.embeddings",
    "memory.accounts",
    "memory",
    "django.contrib.auth",
    "django.contrib.contenttypes",
]
DATABASES = {"default": location.settings()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
AUTH_USER_MODEL = "memory.User"
TIME_ZONE = "UTC"
USE_I18N = False
LOGGING_CONFIG: str | None = None

AISQUARE_SESSION_FINDER = "bus.context.for_command"
# These tie entries to code, and mark those whose code has changed. See `entries.freshness`.
AISQUARE_WHILE_SAVING = "snapshots.staleness.recorder.while_saving"
AISQUARE_BEFORE_SHOWING = "snapshots.staleness.marks.look"
AISQUARE_BEFORE_REVIEW = "snapshots.staleness.schedule.catch_up"
# Gives the patterns of the files that clients' settings keep from their models.
AISQUARE_DENIED_FILES = "aisquare_site.agents.adapters.denials.denied_in"
# Is given a user's id, and reads the sessions whose turns a purge would otherwise miss.
AISQUARE_READ_SESSIONS = "bus.presence.sessions.read_latest"
# Each is given an entry that is being purged, and names the copies that it knows of.
AISQUARE_BEFORE_PURGE = [
    "memory.histories.summaries.before_purge",
    "bus.distill.purge.before_purge",
    "memory.wiki.sidetables.forget",
    "aisquare_site.agents.briefing.corrections.before_purge",
    "aisquare_site.agents.clientfiles.loaded.copies_of",
    "aisquare_site.transfer.markdownstore.matches.copies_of",
]
