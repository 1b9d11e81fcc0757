"""Random bodies seldom get past the first check. These are valid but for one value, so they reach the last."""

import base64

from django.db import transaction
from django.urls import reverse

from tests.factories import new_candidate, new_opening
from tests.routes.table import all_routes

ODD = [
    None,
    True,
    -1,
    10**30,
    1e308,
    [[]],
    {"a": {}},
    "",
    "a\0",
    "\ud800",
    "é" * 3000,
    "{{",
    "0001-01-01T00:00+23:59",
]
ROUTES = {route.name: route for route in all_routes()}


def variants(value):
    """Each way to put one odd value anywhere in it."""
    yield from ODD
    if isinstance(value, dict):
        yield from ({**value, key: inner} for key in value for inner in variants(value[key]))
    elif isinstance(value, list):
        yield from ([inner] for inner in variants(value[0]))


def test_one_odd_value_in_a_valid_body_is_no_server_error(api, owner, mailbox, smtp):
    pair = {"candidate": new_candidate(owner).id, "opening": new_opening(owner).id}
    interviewer = ROUTES["api:interviewer-detail"].of(owner)
    bodies = {
        "accounts/": {"provider": "smtp", "address": "desk@agency.example", "settings": smtp.settings},
        "applications/": {
            **pair,
            "channel": "email",
            "account": mailbox.id,
            "subject": "Hi",
            "cc": ["a@b.example"],
        },
        "budgets/": {"amount": 100, "currency": "EUR"},
        "consents/": {**pair, "given_on": "2024-01-02", "expires_on": "9999-12-31", "evidence": "By email"},
        "interviewers/": {
            "name": "Ira Sample",
            "calendar": interviewer.calendar_id,
            "time_zone": "UTC",
            "hours": {"monday": ["09:00-12:00"]},
        },
        "sequences/": {
            "name": "First",
            "account": mailbox.id,
            "subject": "Hi",
            "opens_at": "09:00",
            "steps": [{"type": "email", "id": None, "delay_minutes": 0, "body": "Hello"}],
        },
        "webhooks/": {"url": "http://127.0.0.1/hook", "events": ["job.*"], "active": False},
    }
    api.raise_request_exception = False

    def post(path, body):
        with transaction.atomic():
            reply = api.post(path, body, headers={"Idempotency-Key": "k"})
            transaction.set_rollback(True)
        return reply

    for path, body in bodies.items():
        assert post(path, body).status_code == 201, post(path, body).json()
    tried = [(path, odd) for path, body in bodies.items() for odd in variants(body)]
    assert [f"{path} {odd!a:.400}" for path, odd in tried if post(path, odd).status_code >= 500] == []


def test_an_odd_query_is_no_server_error(api, owner):
    new_candidate(owner)
    api.raise_request_exception = False
    cursors = [
        base64.b64encode(text).decode() for text in (b"p=%00", b"p=", b"o=-1", b"r=1&p=x", b"o=" + b"9" * 30)
    ]
    tried = [
        *(("candidates/", {"cursor": cursor}) for cursor in cursors),
        *(
            (path, {parameter["name"]: odd})
            for path, methods in api.get(reverse("api:schema")).json()["paths"].items()
            for parameter in methods.get("get", {}).get("parameters", ())
            if parameter["in"] == "query" and parameter["name"] not in ("cursor", "limit")
            for odd in ("a\0", "0001-01-01T00:00+23:59", "9999-12-31", "http://[")
        ),
    ]
    assert [attempt for attempt in tried if api.get(*attempt).status_code >= 500] == []
