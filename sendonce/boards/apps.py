from django.apps import AppConfig


class BoardsConfig(AppConfig):
    name = "sendonce.boards"

    def ready(self) -> None:
        from sendonce.ledger.events import PHRASES

        PHRASES.update({"board.added": "Client board added", "board.removed": "Client board removed"})
