"""The short way in for most of a big import: people whom nobody, stored or arriving, shares a detail with.

Their rows depend on nothing in the database, so they are made before the tenant's lock is taken, and without
model instances. They are the rows that `Roster.add` would make.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from sendonce.candidates import tables
from sendonce.candidates.contacts import COLUMN_OF, SINGLE, Detail
from sendonce.candidates.identity import Directory, already_stored
from sendonce.candidates.models import Candidate, Contact, search_columns
from sendonce.tenants.models import Actor, Tenant, new_id

_as_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class Newcomer:
    def __init__(
        self, tenant: Tenant, by: Actor, columns: Mapping[str, str], details: Sequence[Detail]
    ) -> None:
        self.id, self.details = new_id(), details
        # As `already_stored` takes them: each digest, and whether it is of a number without its country.
        self.keys: list[tuple[str, bool]] = []
        candidate = {**_blank(), **columns, "id": self.id.hex, "owner_id": by.id.hex}
        contacts, kinds, shown = [], set(), []
        for kind, value, identity, national in details:
            digest = tenant.keyed_hash(identity)
            national_digest = national and tenant.keyed_hash(national)
            self.keys.append((national_digest or digest, bool(national)))
            if current := kind not in SINGLE or kind not in kinds:
                shown.append(value)
            if kind in COLUMN_OF and kind not in kinds:
                candidate[COLUMN_OF[kind]] = value
            kinds.add(kind)
            contacts.append(
                {"id": new_id().hex, "candidate_id": candidate["id"], "kind": kind, "value": value}
                | {"digest": digest, "national_digest": national_digest}
                | {"identifying": True, "current": current}
            )
        candidate["sort_name"], candidate["search"] = search_columns(candidate, shown)
        self.candidate, self.contacts = _as_json(candidate), _as_json(contacts)[1:-1]


@cache
def _blank() -> dict[str, Any]:
    """Without the columns that are null, which is what a missing one becomes."""
    fields = (field for field in Candidate._meta.concrete_fields if field.attname in tables.names(Candidate))
    return {field.attname: field.get_default() for field in fields if not field.null}


def unmatched(arrivals: Collection[Newcomer]) -> set[Newcomer]:
    """Those of a batch that are new after all. Ask, and `add` them, inside one `locks.changing_tenant`."""
    uses, agency = Counter(key for one in arrivals for key in one.keys), Directory().agency
    uses.update(already_stored(uses))
    return {
        one
        for one in arrivals
        if all(uses[key] == 1 for key in one.keys)
        and agency.isdisjoint(detail.identity for detail in one.details)
    }


def add(newcomers: Collection[Newcomer]) -> None:
    tables.insert(Candidate, _array(one.candidate for one in newcomers))
    tables.insert(Contact, _array(one.contacts for one in newcomers if one.contacts))


def _array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"
