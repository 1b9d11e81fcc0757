"""The steps from an empty workspace to its first application."""

from dataclasses import dataclass

from sendonce.applications.models import Application, Channel
from sendonce.candidates.models import Candidate
from sendonce.ledger.models import State
from sendonce.openings.models import Opening
from sendonce.providers.models import Account
from sendonce.providers.registry import Purpose


@dataclass(frozen=True)
class Step:
    title: str
    why: str
    url_name: str
    done: bool


def checklist() -> list[Step]:
    """Empty once the workspace has sent an application of its own."""
    written = Application.objects.exclude(channel=Channel.IMPORTED)
    if written.filter(job__state=State.DONE).exists():
        return []
    has_mailbox = Account.usable_for(Purpose.MAIL).exists()
    return [
        Step("Connect a mailbox", "Applications go from your own address.", "accounts:list", has_mailbox),
        Step("Add a candidate", "With their CV.", "candidates:add", Candidate.objects.exists()),
        Step(
            "Add an opening",
            "The employer, the role and where to apply.",
            "openings:add",
            Opening.objects.exists(),
        ),
        Step("Write an application", "It starts from a template.", "applications:new", written.exists()),
        Step("Approve and send it", "You see exactly what will go.", "applications:review_queue", False),
    ]
