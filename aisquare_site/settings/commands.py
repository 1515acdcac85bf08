"""As little of Django as the models need, since a hook may have to load all of it."""

from memory.store import location

# Earlier apps extend later apps' commands.
INSTALLED_APPS = [
    "aisquare_site",
    "aisquare_site.transfer",
    "snapshots",
    "bus.fleet",
    "bus",
    "memory.sync",
    "memory.wiki",
    "memory.skills",
    "memory.transcripts",
    "memory.playbook",
    "memory.rules",
    "memory.histories",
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
