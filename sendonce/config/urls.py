from django.conf import settings
from django.contrib import admin
from django.urls import include, path

from sendonce.operations import health, metrics

handler400 = "sendonce.api.problems.bad_request"
handler500 = "sendonce.api.problems.server_error"

urlpatterns = [
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("metrics", metrics.show, name="metrics"),
    path("admin/", admin.site.urls),
    path("api/v1/", include("sendonce.api.urls")),
    path("accounts/", include("sendonce.teams.login_urls")),
    path("", include("sendonce.today.urls")),
    path("applications/", include("sendonce.applications.urls")),
    path("candidates/", include("sendonce.candidates.urls")),
    path("imports/", include("sendonce.imports.urls")),
    path("openings/", include("sendonce.openings.urls")),
    path("settings/webhooks/", include("sendonce.api.webhooks.urls")),
    path("", include("sendonce.boards.urls")),
    path("", include("sendonce.outreach.interviews.urls")),
    path("", include("sendonce.webforms.urls")),
    path("", include("sendonce.outreach.sequences.urls")),
    path("paid/", include("sendonce.outreach.paid.urls")),
    path("", include("sendonce.teams.urls")),
    path("", include("sendonce.privacy.urls")),
    path("", include("sendonce.providers.urls")),
]
if settings.SENDONCE_DEMO_HOSTS:
    urlpatterns.append(path("demo/", include("sendonce.demo.urls")))
