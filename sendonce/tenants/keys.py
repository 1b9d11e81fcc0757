"""API keys. A key is shown once and stored only as a hash."""

from collections.abc import Iterable

from django.db import transaction

from sendonce.refusals import Invalid
from sendonce.tenants import scope, tokens
from sendonce.tenants.models import Actor, ApiKey
from sendonce.tenants.permissions import Permission


@transaction.atomic
def create_key(by: Actor, name: str, scopes: Iterable[str]) -> tuple[ApiKey, str]:
    by.require(Permission.MANAGE)
    scopes = sorted(set(scopes))
    if not scopes or not all(by.can(permission) for permission in scopes):
        raise Invalid("scopes", "Choose at least one scope, and only scopes that you have yourself.")
    token = tokens.new("so")
    actor = Actor.objects.create(kind=Actor.Kind.KEY, user_id=by.user_id, name=name, scopes=scopes)
    return ApiKey.objects.create(actor=actor, digest=tokens.digest(token), ending=token[-4:]), token


def revoke_key(by: Actor, key: ApiKey) -> None:
    by.require(Permission.MANAGE)
    key.actor.active = False
    key.actor.save(update_fields=["active"])


def find_key(token: str) -> ApiKey | None:
    tenant_id = tokens.tenant_of(token)
    if tenant_id is None:
        return None
    with scope.entered(tenant_id):
        keys = ApiKey.objects.select_related("actor__tenant")
        return keys.filter(digest=tokens.digest(token), actor__active=True).first()
