"""Operators set environment variables; docs/deployment.md lists them."""

import gc
import os
from pathlib import Path
from urllib.parse import urlsplit

import naturali
from naturali.site import environment as env

# Before NumPy loads. Requests run side by side already, and its idle threads would spin on the other cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At Python's 700 new objects, a seventh of starting or of a backtest goes to looking for garbage among live ones.
gc.set_threshold(10_000)

# A wheel carries templates and static files inside the package; a checkout keeps them beside it.
PACKAGE_DIR = Path(naturali.__file__).resolve().parent
IS_CHECKOUT = not (PACKAGE_DIR / "templates").is_dir()
ASSETS_DIR = PACKAGE_DIR.parent if IS_CHECKOUT else PACKAGE_DIR

_default_data_dir = ASSETS_DIR / "data" if IS_CHECKOUT else Path.home() / ".naturali"
NATURALI_DATA_DIR = env.data_dir(_default_data_dir)

DEBUG = env.flag("NATURALI_DEBUG")
SECRET_KEY = env.text("NATURALI_SECRET_KEY") or env.stored_secret_key(NATURALI_DATA_DIR)
SECRET_KEY_FALLBACKS = env.items("NATURALI_OLD_SECRET_KEYS")

# Where people reach this installation. Links in emails, webhooks and commands start with it.
NATURALI_PUBLIC_URL = (env.text("NATURALI_PUBLIC_URL") or env.last_url(NATURALI_DATA_DIR)).rstrip("/")
_public = urlsplit(NATURALI_PUBLIC_URL)
ALLOWED_HOSTS = [
    _public.hostname or "",
    "localhost",
    "127.0.0.1",
    "[::1]",
    *env.items("NATURALI_ALLOWED_HOSTS"),
]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$", r"^demo/facts$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Other names under the operator's domain are not ours to pin.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# Only `serve` knows where the server listens, so only it may add loopback.
NATURALI_ALLOWED_NETWORKS = env.allowed_networks()
NATURALI_OWN_ADDRESS: tuple[str, int] | None = None  # set by `serve --demo`, whose tool calls this server

INSTALLED_APPS = [
    "naturali.server",
    "naturali.plugin_host",
    "naturali.doors",
    "naturali.traces",
    "approvals",
    "wiki",
    "memory",
    "naturali.notifications",
    "naturali.turns",
    "naturali.agents",
    "naturali.web",
    "naturali.projects",
    "naturali.jobs",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
if IS_CHECKOUT:
    INSTALLED_APPS.insert(0, "naturali.bench")  # the wheel leaves it out

MIDDLEWARE = [
    "naturali.server.logs.log_requests",
    "naturali.telemetry.tracing.note_caller",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "naturali.api.middleware.keep_from_caches",
    "naturali.api.middleware.bound_bodies",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "naturali.web.middleware.end_password_sessions",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "naturali.web.middleware.PageMiddleware",
]

# The apps that take part in a turn, in order. Rules come late so that they see the events the others raise.
NATURALI_STAGES = [
    "approvals.stage.ApprovalsStage",
    "memory.stage.MemoryStage",
    "wiki.stage.RulesStage",
    "naturali.traces.stage.AnnouncingStage",  # last, as it tells what the others have found
]

# The apps that hear of changes made below them, in order; `naturali/core/hooks.py` says of which.
NATURALI_HOOKS = [
    "wiki.hooks.WikiHooks",
    "naturali.notifications.hooks.NotificationsHooks",  # drops what waits, before approvals announce what they end
    "approvals.hooks.ApprovalsHooks",
    "naturali.doors.hooks.DoorsHooks",
    "memory.hooks.MemoryHooks",
    "naturali.plugin_host.hooks.PluginHooks",
    "naturali.turns.hooks.TurnsHooks",  # last, as the others find an end user's rows through the turns
]

# The apps that tell people of something; `naturali/notifications/notices.py` says how.
NATURALI_NOTICE_SOURCES = ["approvals.notices.ItemNotices", "wiki.notices.SignalNotices"]

ROOT_URLCONF = "naturali.site.urls"
WSGI_APPLICATION = "naturali.site.wsgi.application"
NATURALI_THREADS = env.number("NATURALI_THREADS", 256)
NATURALI_MEMORY_RULE_RUNS = env.number("NATURALI_MEMORY_RULE_RUNS", 32, most=1000)  # at once, for each rule
NATURALI_RATE_LIMIT = env.number("NATURALI_RATE_LIMIT", 18_000, least=0)  # requests a minute, for each key
NATURALI_METRICS_TOKEN = env.text("NATURALI_METRICS_TOKEN")  # empty: there is no /metrics
APPEND_SLASH = False
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["naturali.web.templatetags.ui", "django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "naturali.web.context.shell",
                "naturali.traces.views.navigation.nav_counts",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # there is no build step, so there is nothing to collect

_database = env.database(NATURALI_DATA_DIR)
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "naturali.server.sqlite"
    _database["CONN_MAX_AGE"] = None
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # A commit waits for the disk, or a power cut could undo a release whose call has run. macOS needs fullfsync.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA secure_delete=ON; "
            "PRAGMA wal_autocheckpoint=4000"  # 16 MB. Turns write the same pages of their indexes again and again
        ),
    }
else:
    _database["ENGINE"] = "naturali.server.postgres"
    _pool = {
        "min_size": 1,
        "max_size": env.number("NATURALI_DATABASE_POOL_SIZE", 20),
        "timeout": 30,
        "reconnect_timeout": 5,  # then the next request tries afresh, instead of the pool ever more rarely
    }
    _database["OPTIONS"] = {"connect_timeout": 10, **_database.get("OPTIONS", {}), "pool": _pool}
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "projects.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
NATURALI_OIDC = env.single_sign_on()
NATURALI_PASSWORDS = env.passwords(NATURALI_OIDC)
LOGIN_URL = "/sign-in"
LOGIN_REDIRECT_URL = "/"

USE_I18N = False
TIME_ZONE = env.time_zone()

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["naturali.api.auth.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["naturali.api.auth.HasKey"],
    "DEFAULT_THROTTLE_CLASSES": ["naturali.api.rates.KeyRateLimit"],
    "DEFAULT_PARSER_CLASSES": ["naturali.api.parsers.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "naturali.api.parsers.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "naturali.api.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "naturali.api.schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "naturali.api.errors.handle_exception",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Naturali",
    "DESCRIPTION": "Teach AI agents with rules, memory and approvals. Send an API key as a bearer token.",
    "VERSION": naturali.__version__,
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": r"/v1(/projects/\{project_id\}(?=/))?",
    "POSTPROCESSING_HOOKS": [],  # enums stay inline, so that equal field names do not collide
}

# Celery lets its variables override any setting, and those on this machine are another application's.
env.forget("CELERY_")
CELERY_BROKER_URL = env.broker_url()
CELERY_TASK_DEFAULT_QUEUE = "naturali"
if not CELERY_BROKER_URL.startswith("memory://"):
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 2,
        "global_keyprefix": env.broker_key_prefix(SECRET_KEY, _database["NAME"]),
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TIMEZONE = TIME_ZONE
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 0  # lanes do the limiting; a full prefetch window stalls a thread pool

NATURALI_EMBEDDER = env.text("NATURALI_EMBEDDER", "Xenova/all-MiniLM-L6-v2")
NATURALI_EMBEDDER_FILE = env.text("NATURALI_EMBEDDER_FILE")
NATURALI_EMBEDDER_URL = env.text("NATURALI_EMBEDDER_URL")
NATURALI_EMBEDDER_API_KEY = env.text("NATURALI_EMBEDDER_API_KEY")

EMAIL_HOST = env.text("NATURALI_EMAIL_HOST")  # empty: no email is sent
EMAIL_PORT = env.number("NATURALI_EMAIL_PORT", 587)
EMAIL_HOST_USER = env.text("NATURALI_EMAIL_USER")
EMAIL_HOST_PASSWORD = env.text("NATURALI_EMAIL_PASSWORD")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and not env.flag("NATURALI_EMAIL_PLAIN")
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.text("NATURALI_EMAIL_FROM", f"Naturali <naturali@{_public.hostname}>")

_log_level = env.choice("NATURALI_LOG_LEVEL", "warning", "debug", "info", "error").upper()
_library_log_level = "ERROR" if _log_level == "ERROR" else "WARNING"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "naturali.server.logs.TextFormatter"},
        "json": {"()": "naturali.server.logs.JsonFormatter"},
    },
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": env.choice("NATURALI_LOG_FORMAT", "text", "json"),
        }
    },
    # Below warnings, libraries log addresses, headers and bodies, which may hold a secret.
    "root": {"handlers": ["console"], "level": _library_log_level},
    "loggers": {
        "django": {"handlers": []},
        "django.request": {"level": "ERROR"},
        "cel": {"level": "ERROR"},  # it warns of each undecidable condition, and may quote a value
        "httpx2": {"level": "WARNING"},  # even if a plugin lowers the root logger: it logs whole addresses
        **{package: {"level": _log_level} for package in ("naturali", "memory", "wiki", "approvals")},
    },
}
