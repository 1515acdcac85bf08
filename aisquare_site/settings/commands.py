"""As little of Django as the models need, since a hook may have to load all of it."""

from memory.store import location

# Earlier apps extend later apps' commands.
INSTALLED_APPS = [
    "aisquare_site",
    "snapshots",
    "bus",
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

AISQUARE_SESSION_FINDER = "bus.seats.for_command"
# These tie entries to code, and mark those whose code has changed. See `entries.freshness`.
AISQUARE_WHILE_SAVING = "snapshots.staleness.tying.while_saving"
AISQUARE_BEFORE_SHOWING = "snapshots.staleness.marking.look"
AISQUARE_BEFORE_REVIEW = "snapshots.staleness.jobs.catch_up"
# Gives the patterns of the files that clients' settings keep from their models.
AISQUARE_DENIED_FILES = "aisquare_site.agents.denials.denied_in"
AISQUARE_WORKER_MODULE = "aisquare_site.worker"
# Each yields (a job's dotted path, its arguments) for the work that is due.
AISQUARE_JOB_SOURCES = [
    "snapshots.staleness.jobs.due",
    "bus.jobs.due",
    "memory.embeddings.jobs.due",
    "memory.retention.due",
    "memory.transcripts.ending.due",
    "memory.transcripts.scans.due",
    "snapshots.following.due",
    "aisquare_site.connectors.schedule.due",
    "aisquare_site.sync.client.schedule.due",
]
# Other machines wait for these, so after a failure, as on a full disk, they rest only briefly.
AISQUARE_URGENT_JOBS = ["aisquare_site.sync.client.running.job"]
# Each says whether work that failed will soon be due again, so that a worker stays for it.
AISQUARE_JOBS_HELD_UP = ["aisquare_site.sync.client.schedule.is_held_up"]
# Is given a user's id, and reads the sessions whose turns a purge would otherwise miss.
AISQUARE_READ_SESSIONS = "bus.sessions.read_latest"
# Each is given an entry that is being purged, and names the copies that it knows of.
AISQUARE_BEFORE_PURGE = [
    "memory.histories.condensing.before_purge",
    "bus.distilling.forgetting.before_purge",
    "memory.wiki.sidetables.forget",
    "aisquare_site.briefing.corrections.before_purge",
    "aisquare_site.clientfiles.loaded.copies_of",
    "aisquare_site.markdownstore.pairing.copies_of",
]
# Each is given (actor, link): after a project has gone online, and before it goes offline.
AISQUARE_WHEN_ONLINE = ["bus.relay.joining.when_online"]
AISQUARE_WHEN_OFFLINE = ["bus.relay.joining.when_offline"]
