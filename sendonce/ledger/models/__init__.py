from sendonce.ledger.models.history import Event, FeedEntry, Incident, Intent, Note, Outcome
from sendonce.ledger.models.installation import Installation, Rewind
from sendonce.ledger.models.jobs import Doubt, Job, Lane, Run, State, Work
from sendonce.ledger.models.workers import Chore, Process

__all__ = [
    "Chore",
    "Doubt",
    "Event",
    "FeedEntry",
    "Incident",
    "Installation",
    "Intent",
    "Job",
    "Lane",
    "Note",
    "Outcome",
    "Process",
    "Rewind",
    "Run",
    "State",
    "Work",
]
