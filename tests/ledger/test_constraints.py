"""What the database refuses, by raw SQL and as its owner."""

from uuid import uuid4

import psycopg
import pytest
from django.core.management import CommandError, call_command

from tests.database import as_owner, tampering
from tests.factories import new_application, queued
from tests.working import work

guarantee = pytest.mark.guarantee


def copy(database, table, row_id, **changes):
    """Insert the row again under a new id, with these columns changed."""
    database.execute(
        f"INSERT INTO {table} SELECT (jsonb_populate_record(t, %s)).* FROM {table} t WHERE id = %s",
        [psycopg.types.json.Jsonb({"id": str(uuid4()), **changes}), row_id],
    )


@pytest.fixture
def database(db):
    with as_owner() as connection:
        yield connection


def refused(name):
    return pytest.raises(psycopg.DatabaseError, match=name)


@guarantee("C2")
def test_a_job_has_one_intent(job, database):
    work()
    with refused("one_intent_per_job"):
        copy(database, "ledger_intent", job.intents.get().id, content_hash="0" * 64)


@guarantee("C2")
@pytest.mark.parametrize("state", ["draft", "failed", "done"])
def test_a_key_has_one_live_job_by_insert(job, database, state):
    database.execute("UPDATE ledger_job SET state = %s", [state])
    with refused("one_live_job_per_key|one_job_per_attempt"):
        copy(database, "ledger_job", job.id, state="draft")
    with tampering() as no_triggers, refused("one_live_job_per_key"):
        copy(no_triggers, "ledger_job", job.id, state="draft", attempt=2, predecessor_id=str(job.id))


@guarantee("C2")
def test_a_job_cannot_give_up_its_key_by_update_or_delete(owner, job, database):
    other = new_application(owner).job
    with refused("Cannot update"):
        database.execute("UPDATE ledger_job SET key = %s WHERE id = %s", [job.key, other.id])
    with refused("Cannot update"):
        database.execute("UPDATE ledger_job SET key = 'free' WHERE id = %s", [job.id])
    with refused("Cannot delete"):
        database.execute("DELETE FROM ledger_job WHERE id = %s", [other.id])


@guarantee("R5")
@pytest.mark.parametrize("fault", [None, "hang_up"])
def test_a_job_cannot_be_voided_or_succeeded_without_proof(smtp, job, database, fault):
    if fault:
        smtp.fail(fault)
    work()
    with refused("void_needs_proof"):
        database.execute("UPDATE ledger_job SET voided = true, state = 'not_sent'")
    with refused("not_sent_is_void"):
        database.execute("UPDATE ledger_job SET state = 'not_sent'")
    with refused("successor_needs_void"):
        copy(database, "ledger_job", job.id, state="draft", attempt=2, predecessor_id=str(job.id))
    with refused("refusal_is_proof"):
        copy(
            database,
            "ledger_outcome",
            job.outcomes.first().id,
            result="refused",
            source="look_up",
            identity="x",
        )


@guarantee("R5")
def test_a_void_job_has_exactly_one_linked_successor_and_stays_void(smtp, job, database):
    smtp.fail("554")
    work()
    fresh = {"state": "draft", "voided": False}
    with refused("one_job_per_attempt"):
        copy(database, "ledger_job", job.id, **fresh)
    with refused("later_attempts_are_linked"):
        copy(database, "ledger_job", job.id, **fresh, attempt=2)
    with refused("void_needs_proof"):
        database.execute("UPDATE ledger_job SET voided = false, state = 'queued'")

    copy(database, "ledger_job", job.id, **fresh, attempt=2, predecessor_id=str(job.id))
    with refused("successor_needs_void"):
        copy(database, "ledger_job", job.id, **fresh, attempt=2, predecessor_id=str(job.id))


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM ledger_outcome",
        "UPDATE ledger_job SET state = 'queued'",
        "UPDATE ledger_job SET voided = true",
        "UPDATE ledger_run SET inputs = '{}'",
    ],
)
def test_the_audit_finds_a_damaged_ledger(owner, mailbox, damage):
    job = queued(owner, new_application(owner, mailbox)).job
    work()
    call_command("audit")
    with tampering() as database:
        database.execute(damage)
    with pytest.raises(CommandError, match=str(job.id)):
        call_command("audit")


def test_the_audit_finds_a_missing_guard_and_migrate_puts_it_back(database):
    database.execute("ALTER TABLE ledger_intent DISABLE ROW LEVEL SECURITY")
    with pytest.raises(CommandError, match="ledger_intent_own_rows"):
        call_command("audit")
    call_command("migrate", verbosity=0)
    call_command("audit")
