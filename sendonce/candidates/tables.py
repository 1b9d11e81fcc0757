"""Writing many rows from one JSON parameter. Row-level security refuses COPY, and `bulk_create` is far slower."""

import json
from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter
from uuid import UUID

from django.db import connection

from sendonce.ledger import prepared, sql
from sendonce.tenants import scope
from sendonce.tenants.models import TenantModel


def names(model: type[TenantModel]) -> list[str]:
    return [
        field.attname for field in model._meta.concrete_fields if field.name not in ("tenant", "created_at")
    ]


def as_json(model: type[TenantModel], rows: Iterable[object]) -> str:
    columns = names(model)
    values = attrgetter(*columns)
    return json.dumps([dict(zip(columns, values(row), strict=True)) for row in rows], default=_as_text)


def insert(model: type[TenantModel], rows: str) -> None:
    table, columns = model._meta.db_table, _columns(model)
    prepared.write(
        f"INSERT INTO {table} (tenant_id, {columns}) "
        f"SELECT %s, {columns} FROM json_populate_recordset(NULL::{table}, %s)",
        *(scope.current(), rows),
    )


def update(model: type[TenantModel], rows: str) -> None:
    table = model._meta.db_table
    sql.rows(
        f"UPDATE {table} SET ({_columns(model)}) = ({_columns(model, 'given.')}) "
        f"FROM json_populate_recordset(NULL::{table}, %s) given WHERE {table}.id = given.id RETURNING NULL",
        rows,
    )


def _columns(model: type[TenantModel], prefix: str = "") -> str:
    return ", ".join(prefix + connection.ops.quote_name(name) for name in names(model))


def _as_text(value: UUID | datetime) -> str:
    return value.hex if isinstance(value, UUID) else value.isoformat()
