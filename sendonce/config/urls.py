from django.contrib import admin
from django.urls import include, path

from sendonce.config import health

urlpatterns = [
    path("healthz", health.alive, name="healthz"),
    path("admin/", admin.site.urls),
    path("api/v1/", include("sendonce.api.urls")),
    path("accounts/", include("allauth.urls")),
    path("candidates/", include("sendonce.candidates.urls")),
    path("imports/", include("sendonce.imports.urls")),
    path("openings/", include("sendonce.openings.urls")),
    path("", include("sendonce.boards.urls")),
    path("", include("sendonce.webforms.urls")),
    path("", include("sendonce.outreach.sequences.urls")),
    path("", include("sendonce.teams.urls")),
    path("", include("sendonce.providers.urls")),
]
