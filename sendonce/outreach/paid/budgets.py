"""Monthly budgets, and reserving against them (O5)."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Q, Sum

from sendonce.ledger import chores, events, locks, sql
from sendonce.ledger.kinds import Gate
from sendonce.ledger.models import Job, State
from sendonce.outreach.paid import money
from sendonce.outreach.paid.models import Budget, Order, Spend
from sendonce.outreach.paid.money import Money
from sendonce.tenants.models import Actor, Tenant
from sendonce.tenants.permissions import Permission

GATE = "budget"
# The workspace's time zone may change, and with it the moment at which the month turns.
LONGEST_SLEEP = timedelta(hours=6)


@dataclass(frozen=True)
class Balance:
    """A budget in one month."""

    budget: Budget
    month: date
    settled: Money
    reserved: Money

    @property
    def used(self) -> int:
        return self.settled.minor + self.reserved.minor

    @property
    def left(self) -> Money:
        return Money(max(self.budget.amount - self.used, 0), self.budget.currency)


def set_budget(by: Actor, currency: str, amount: int) -> Budget:
    """For this month and those after it. Lowering it takes back nothing that is reserved or paid."""
    by.require(Permission.MANAGE)
    currency = money.clean_currency(currency)
    money.clean_minor("amount", amount, currency, least=0)
    with locks.changing_tenant():
        budget, _ = Budget.objects.update_or_create(currency=currency, defaults={"amount": amount})
        chores.schedule(wake_orders, budget.id)
        events.record("budget.set", by=by, about=budget.id, amount=amount, currency=currency)
    return budget


def month_of(moment: datetime, tenant: Tenant) -> date:
    return moment.astimezone(ZoneInfo(tenant.time_zone)).date().replace(day=1)


def this_month() -> date:
    return month_of(sql.now(), Tenant.current())


def balance(budget: Budget, month: date) -> Balance:
    sums = Spend.objects.filter(currency=budget.currency, month=month).aggregate(
        used=Sum("amount", filter=~Q(job__state=State.NOT_SENT), default=0),
        settled=Sum("amount", filter=Q(job__state=State.DONE), default=0),
    )
    settled, reserved = sums["settled"], sums["used"] - sums["settled"]
    return Balance(budget, month, Money(settled, budget.currency), Money(reserved, budget.currency))


def balances() -> list[Balance]:
    month = this_month()
    return [balance(budget, month) for budget in Budget.objects.order_by("currency")]


def gate(cost: Money, month: date) -> Gate:
    budget = Budget.objects.filter(currency=cost.currency).first()
    if budget is None:
        return Gate(
            GATE, f"There is no budget in {cost.currency}. It goes once an owner sets one.", "no_budget"
        )
    left = balance(budget, month).left
    if left.minor < cost.minor:
        reason = f"It costs {cost}, and this month's budget has {left} left. It goes when there is room."
        return Gate(GATE, reason, "over_budget")
    return Gate(GATE, f"It costs {cost}, and this month's budget has {left} left.")


def reserve(job: Job, order: Order, cost: Money, month: date) -> None:
    """In the intent's transaction. Orders for different people share no other lock, so they take turns here."""
    locks.lock_last(Budget.objects.get(currency=cost.currency).id)
    if not (room := gate(cost, month)).passed:
        raise room.refusal()
    Spend.objects.create(job=job, order=order, amount=cost.minor, currency=cost.currency, month=month)


def released(job: Job) -> None:
    """Waking other people's orders takes a wider lock than a job's, so it is left to a chore."""
    for budget in Budget.objects.filter(currency__in=Spend.objects.filter(job=job).values("currency")):
        chores.schedule(wake_orders, budget.id)


def wake_orders(budget_id: UUID) -> timedelta:
    """A chore, for when a reservation is released or the month turns."""
    # The lock waits for each claim that has read the old balance, and leaving it wakes what is blocked.
    with locks.changing_tenant():
        now, tenant = sql.now(), Tenant.current()
    next_month = (month_of(now, tenant) + timedelta(days=31)).replace(day=1)
    return min(datetime.combine(next_month, time(), ZoneInfo(tenant.time_zone)) - now, LONGEST_SLEEP)
