from importlib import import_module
from importlib.util import find_spec

from django.apps import apps
from django.contrib.admin.apps import SimpleAdminConfig


class ConsoleConfig(SimpleAdminConfig):
    default_site = "sendonce.ledger.console.site.Console"

    def ready(self) -> None:
        super().ready()
        # Only our own pages. The libraries' would edit logins and resubmit tasks, across every tenant.
        for app in apps.get_app_configs():
            if app.name.startswith("sendonce.") and find_spec(f"{app.name}.admin"):
                import_module(f"{app.name}.admin")
