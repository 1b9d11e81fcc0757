from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "sendonce.api"

    def ready(self) -> None:
        from sendonce.api import idempotency
        from sendonce.ledger.events import PHRASES
        from sendonce.privacy import erasure

        erasure.SHARES.append(idempotency.erase)
        PHRASES.update(
            {
                "webhook.added": "Webhook added",
                "webhook.changed": "Webhook changed",
                "webhook.disabled": "Webhook turned off, as its endpoint asked",
                "webhook.removed": "Webhook removed",
                "webhook.secret_replaced": "Webhook given a new secret",
                "webhook.tested": "Test event sent to a webhook",
            }
        )
