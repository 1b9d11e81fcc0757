"""Sample data, made through the same functions and gates as real data. Each area has a module."""

from collections.abc import Callable

from django.db import transaction

from sendonce.demo import workspace
from sendonce.demo.seeds import applications, basics, sequences
from sendonce.ledger import events
from sendonce.ledger.models import Event
from sendonce.ledger.send import send_next
from sendonce.tenants import scope
from sendonce.tenants.models import Actor

# Each step runs once in an installation, in one transaction. What it queues on the demo's mailbox has been
# sent before the next step begins.
STEPS: list[Callable[[Actor], None]] = [
    basics.mailbox,
    basics.candidates,
    basics.openings,
    applications.sent,
    applications.in_doubt,
    applications.waiting,
    sequences.running,
    sequences.answered,
]

events.PHRASES["demo.seeded"] = "Sample data added"


def seed(by: Actor) -> None:
    with scope.entered(by.tenant_id):
        done = set(Event.objects.filter(name="demo.seeded").values_list("data__step", flat=True))
        for step in STEPS:
            name = f"{step.__module__.rpartition('.')[2]}.{step.__name__}"
            if name in done:
                continue
            with transaction.atomic():
                step(by)
                events.record("demo.seeded", step=name)
            for mailbox in workspace.mailboxes():
                while send_next(mailbox.lane_id):
                    pass
