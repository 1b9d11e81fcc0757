"""Django's settings, all from the environment. docs/settings.md lists the variables."""

import os
from pathlib import Path

import dj_database_url

from sendonce.config import environment
from sendonce.tenants.keying import derive

PACKAGE = Path(__file__).resolve().parent.parent


def _listed(name: str) -> list[str]:
    return [item.strip() for item in os.environ.get(name, "").split(",") if item.strip()]


# The first encrypts and signs. The others are only read, until `sendonce rotate-keys` has run.
SENDONCE_SECRET_KEYS = [environment.secret_key(), *_listed("SENDONCE_OLD_SECRET_KEYS")]
SECRET_KEY, *SECRET_KEY_FALLBACKS = (derive(key, "signing").hex() for key in SENDONCE_SECRET_KEYS)

SENDONCE_URL = os.environ.get("SENDONCE_URL", "http://127.0.0.1:8000").rstrip("/")
SENDONCE_OUTBOUND_HOSTS = _listed("SENDONCE_OUTBOUND_HOSTS")
# Names that stand for the demo's own servers, and their ports on 127.0.0.1.
SENDONCE_DEMO_HOSTS = {"mail.demo.invalid": port} if (port := environment.demo_port()) else {}
SENDONCE_DATA_DIR = environment.data_dir()
SENDONCE_HOST = os.environ.get("SENDONCE_HOST", "")
SENDONCE_LEASE_SECONDS = float(os.environ.get("SENDONCE_LEASE_SECONDS", "30"))
SENDONCE_SEND_PROCESSES = int(os.environ.get("SENDONCE_SEND_PROCESSES", "2"))
SENDONCE_SEND_THREADS = int(os.environ.get("SENDONCE_SEND_THREADS", "32"))

DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "sendonce.config.urls"

INSTALLED_APPS = [
    "sendonce.tenants",
    "sendonce.pages",
    "sendonce.ledger",
    "sendonce.approvals",
    "sendonce.providers",
    "sendonce.candidates",
    "sendonce.openings",
    "sendonce.imports",
    "sendonce.applications",
    "sendonce.boards",
    "sendonce.webforms",
    "sendonce.outreach.sequences",
    "sendonce.teams",
    "sendonce.ledger.console.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "django_filters",
    "django_htmx",
    "django_q",
    "pgtrigger",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "sendonce.tenants.middleware.TenantMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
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

_database = dj_database_url.parse(os.environ.get("DATABASE_URL") or "postgres:///sendonce")
DATABASES = {
    "default": {
        **_database,
        "ENGINE": "sendonce.tenants.backend",
        "OPTIONS": {
            "connect_timeout": 10,
            # A connection that was cut without a goodbye must fail, not hang.
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 3,
            "tcp_user_timeout": 30_000,
            **_database.get("OPTIONS", {}),
            "pool": {
                "min_size": 1,
                "max_size": int(os.environ.get("SENDONCE_DATABASE_CONNECTIONS", "8")),
                "timeout": 15,
                "max_idle": 30,
                # Give up soon and start afresh on the next request, in place of an ever longer back-off.
                "reconnect_timeout": 3,
            },
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

Q_CLUSTER = {
    "name": "sendonce",
    "orm": "default",
    "broker_class": "sendonce.ledger.workers.broker.Broker",
    # The senders, one for chores, and one that is free for any other task.
    "workers": SENDONCE_SEND_PROCESSES + 2,
    "timeout": 60,
    "retry": 120,
    "max_attempts": 1,
    "ack_failures": True,
    "save_limit": -1,
    "scheduler": False,
    "poll": 0.5,
    "guard_cycle": 0.25,
    "log_level": "WARNING",
}

AUTH_USER_MODEL = "tenants.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SIGNUP_FORM_CLASS = "sendonce.teams.signup.SignupFields"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"

REST_FRAMEWORK = {
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "sendonce.api.problems.handle",
    "URL_FORMAT_OVERRIDE": None,
}

USE_TZ = True
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en-gb"

STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True
