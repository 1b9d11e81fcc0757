from typing import Any

from django.core.management import BaseCommand

from sendonce.ledger.recovery import recover


class Command(BaseCommand):
    help = "One pass of recovery and custody checks. Sends nothing."

    def handle(self, *args: Any, **options: Any) -> None:
        attended = ", ".join(f"{name}: {count}" for name, count in recover().items())
        self.stdout.write(f"Attended to {attended}." if attended else "Nothing to recover.")
