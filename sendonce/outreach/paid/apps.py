from django.apps import AppConfig

PHRASES = {
    "paid_service.created": "Paid service added",
    "paid_service.updated": "Paid service changed",
    "paid_step.created": "Paid step ordered",
    "budget.set": "Monthly budget set",
}


class PaidConfig(AppConfig):
    name = "sendonce.outreach.paid"

    def ready(self) -> None:
        from sendonce.candidates import people
        from sendonce.ledger import events, kinds
        from sendonce.outreach.paid import kind, orders, step
        from sendonce.outreach.sequences import steps, stopping

        events.PHRASES.update(PHRASES)
        kinds.register(kind.PaidStepKind())
        steps.register(step.PaidStep())
        stopping.REPLAY_ENDS.append(kind.PaidStepKind.name)
        people.AFTER_OPT_OUT.append(orders.opted_out)
