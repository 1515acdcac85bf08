"""The full settings, for the server, for migrations and for Django's own commands."""

from typing import Any

from django.http.request import split_domain_port
from django.utils.crypto import salted_hmac

from aisquare_site.settings import deployment
from aisquare_site.settings.commands import *  # noqa: F403
from aisquare_site.settings.commands import INSTALLED_APPS
from memory.store import location

SECRET_KEY = location.site_key()
ALLOWED_HOSTS = ["127.0.0.1", ".localhost", "[::1]"]
ROOT_URLCONF = "aisquare_site.urls"
ASGI_APPLICATION = "aisquare_site.asgi.application"

AISQUARE_PUBLIC_URL = deployment.public_url()
if AISQUARE_PUBLIC_URL:
    # uvicorn takes the scheme from X-Forwarded-Proto, and only from a proxy that it trusts.
    SECURE_SSL_HOST = AISQUARE_PUBLIC_URL.removeprefix("https://")
    ALLOWED_HOSTS += [split_domain_port(SECURE_SSL_HOST)[0]]
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 86_400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

AUTHENTICATION_BACKENDS = ["memory.accounts.backends.RoleBackend"]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "/"
# A host's cookies are shared by all its ports, so each home needs names of its own.
_HOME_MARK = salted_hmac("cookies", "", SECRET_KEY, algorithm="sha256").hexdigest()[:8]
SESSION_COOKIE_NAME = f"aisquare_session_{_HOME_MARK}"
CSRF_COOKIE_NAME = f"aisquare_csrf_{_HOME_MARK}"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
# For every route, /mcp too. The longest text, with every character escaped, takes 1.2 MB.
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 << 20

AISQUARE_LOGS_JSON = deployment.logs_json()
_FORMATTER = "JsonFormatter" if AISQUARE_LOGS_JSON else "TokenlessFormatter"
LOGGING_CONFIG = "logging.config.dictConfig"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"tokenless": {"()": f"aisquare_site.server.logs.{_FORMATTER}"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "tokenless"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A client's mistake is told to the client.
    "loggers": {"django.request": {"level": "ERROR"}},
}

INSTALLED_APPS = [
    # It has only pages, so hooks and commands need not load it.
    "aisquare_site.dashboard",
    *INSTALLED_APPS,
    # Admin modules are discovered in urls.py, so that only a server imports them.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_q",
    # Installed so that the API's docs page is served from here, and not from a CDN.
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "memory.accounts.middleware.ViewerMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "memory.web.surroundings.TimeZoneMiddleware",
    "memory.web.middleware.FormMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

Q_CLUSTER: dict[str, Any] = {
    "name": "aisquare",
    "label": "Background jobs",
    "orm": "default",
    "workers": 1,
    "queue_limit": 1,
    "poll": 1,
    "max_attempts": 3,
    "save_limit": 250,
    "catch_up": False,
    "timeout": 120,
    # A job's lease starts when it is fetched, not when it runs; a short one runs it twice.
    "retry": 480,
    "log_level": "WARNING",
}
