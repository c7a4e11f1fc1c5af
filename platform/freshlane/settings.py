"""Embedded by default. `DATABASE_URL` and `REDIS_URL` switch to PostgreSQL and Celery workers."""

import os
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
import django_stubs_ext
from django.conf import global_settings

from freshlane.data_folder import hub_folder, secret
from freshlane_protocol.uploads import MAX_UPLOAD_BYTES

# Lets Django's classes take type parameters at run time.
django_stubs_ext.monkeypatch()

FRESHLANE_DATA_DIR = hub_folder()
FRESHLANE_SIGNING_KEY = secret("signing-key")
FRESHLANE_WAKE_HOOK = "freshlane_workers.tasks.wake"
FRESHLANE_RETRAIN_DELAY = float(os.environ.get("FRESHLANE_RETRAIN_DELAY") or 3)
# At least twice what lanes keep and may send again, or an old event could be counted twice.
FRESHLANE_EVENT_DAYS = max(int(os.environ.get("FRESHLANE_EVENT_DAYS") or 180), 60)
FRESHLANE_REQUESTS_PER_MINUTE = 3000

SECRET_KEY = secret("secret-key")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
_public = urlsplit(os.environ.get("FRESHLANE_URL", ""))
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^(livez|healthz|metrics)$", "^api/"]
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
# Whether HSTS covers subdomains, and is preloaded, is for the owner of the domain to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_UPLOAD_BYTES

INSTALLED_APPS = [
    "freshlane_web",
    "freshlane_hub.accounts",
    "freshlane_hub.audit",
    "freshlane_hub.catalog",
    "freshlane_hub.chain",
    "freshlane_hub.clock",
    "freshlane_hub.storage",
    "freshlane_hub.evaluations",
    "freshlane_hub.events",
    "freshlane_hub.figures",
    "freshlane_hub.jobs",
    "freshlane_hub.lanes",
    "freshlane_hub.learning",
    "freshlane_hub.releases",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "freshlane_hub.size_limit.refuse_large_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "freshlane.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "freshlane_web.templatetags.dashboard",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
TIME_ZONE = "UTC"

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": FRESHLANE_DATA_DIR / "hub.sqlite3",
        "OPTIONS": {
            # Without this, a transaction that reads and then writes fails instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
        },
    }
}
if _database_url := os.environ.get("DATABASE_URL"):
    DATABASES["default"] = dj_database_url.parse(_database_url)
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = FRESHLANE_DATA_DIR / "files"
if _bucket := os.environ.get("FRESHLANE_S3_BUCKET"):
    # boto3 reads the endpoint, region and credentials from its own AWS_ variables.
    STORAGES = global_settings.STORAGES | {
        "default": {
            "BACKEND": "storages.backends.s3.S3Storage",
            "OPTIONS": {"bucket_name": _bucket, "file_overwrite": False, "max_memory_size": 10**7},
        }
    }
STATIC_URL = "/static/"
# Served from the installed packages, so there is no `collectstatic` step.
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 12},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "overview"

_mail = urlsplit(os.environ.get("FRESHLANE_SMTP_URL", ""))
_is_smtps = _mail.scheme == "smtps"
_smtp = {
    "BACKEND": "django.core.mail.backends.smtp.EmailBackend",
    "OPTIONS": {
        "host": _mail.hostname,
        "port": _mail.port or (465 if _is_smtps else 587),
        "username": unquote(_mail.username or ""),
        "password": unquote(_mail.password or ""),
        "use_ssl": _is_smtps,
        "use_tls": not _is_smtps and _mail.hostname not in ("localhost", "127.0.0.1"),
        "timeout": 10,
    },
}
MAILERS = {"default": _smtp} if _mail.hostname else {}
SILENCED_SYSTEM_CHECKS += ["mail.W001"]  # A hub need not have a mail server.
DEFAULT_FROM_EMAIL = (
    os.environ.get("FRESHLANE_MAIL_FROM") or f"freshlane@{_public.hostname or 'localhost'}"
)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "freshlane_hub.api.access.UserToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["freshlane_hub.api.access.ManagersWrite"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "freshlane_hub.api.conventions.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "freshlane_hub.api.paging.Pages",
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_THROTTLE_CLASSES": ["freshlane_hub.api.conventions.RateLimit"],
    "EXCEPTION_HANDLER": "freshlane_hub.api.conventions.explain_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Freshlane hub API",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "ENUM_NAME_OVERRIDES": {"StoreModeEnum": "freshlane_hub.chain.models.Mode"},
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": True},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

CELERY_BROKER_URL = os.environ.get("REDIS_URL", "")
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULE_FILENAME = str(FRESHLANE_DATA_DIR / "beat-schedule")
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_TASK_IGNORE_RESULT = True
# A busy worker must not sit on jobs that an idle one could take.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_TASK_ACKS_LATE = True

_log_format = "json" if os.environ.get("FRESHLANE_LOG_FORMAT") == "json" else "plain"
_log_level = os.environ.get("FRESHLANE_LOG_LEVEL", "INFO").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "freshlane.logs.PlainFormatter"},
        "json": {"()": "freshlane.logs.JsonFormatter"},
    },
    "filters": {
        "not_health_checks": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: not record.getMessage().endswith(" /healthz"),
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR", "filters": ["not_health_checks"]},
        "freshlane_lane": {"level": _log_level},
        "freshlane_workers": {"level": _log_level},
        "waitress.queue": {"level": "ERROR"},
    },
}
