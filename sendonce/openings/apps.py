from django.apps import AppConfig


class OpeningsConfig(AppConfig):
    name = "sendonce.openings"

    def ready(self) -> None:
        from sendonce.ledger.events import PHRASES

        PHRASES.update(
            {
                "opening.created": "Added",
                "opening.updated": "Details changed",
                "opening.assigned": "Given a new owner",
                "opening.closed": "Closed",
                "opening.reopened": "Reopened",
                "opening.merged": "A duplicate was merged in",
            }
        )
