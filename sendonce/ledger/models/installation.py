from typing import Self

from django.db import models

from sendonce.tenants.models import Pausable


class Installation(Pausable):
    """The one row that speaks for every tenant."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    # Set while the database is known to have gone back in time (V7). Nothing is sent until it is cleared.
    held_since = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_installation")]

    @classmethod
    def get(cls) -> Self:
        return cls.objects.get_or_create(id=1)[0]
