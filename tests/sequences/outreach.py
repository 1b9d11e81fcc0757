"""Made-up outreach, created through the same functions that the pages call."""

from email.message import EmailMessage
from email.utils import make_msgid
from uuid import uuid4

import pytest

from sendonce.outreach.sequences.messages import send_message
from sendonce.providers import accounts
from tests.factories import new_candidate, new_mailbox

ADDRESS = "rita@agency.example"


@pytest.fixture
def desk(owner, serve):
    """Starts a provider's server and connects a mailbox to it. Returns both."""

    def connect(provider="smtp", settings=(), **limits):
        server = serve(provider)
        settings = {**server.settings, **dict(settings)}
        return accounts.connect(owner, provider, ADDRESS, settings, name="Rita", **limits), server

    return connect


def new_message(by, account=None, candidate=None, key=None):
    candidate, account = candidate or new_candidate(by), account or new_mailbox(by)
    return send_message(by, candidate, account, "A role for you", "Hello.", key or uuid4().hex)


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def answer(received, **headers):
    """The bytes of the recipient's reply to an email."""
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Message-ID"] = (
        received.recipients[0],
        ADDRESS,
        make_msgid(domain="x.example"),
    )
    mail["Subject"], mail["In-Reply-To"] = "Re: a role", received.message["Message-ID"]
    for name, value in headers.items():
        mail[name.replace("_", "-")] = value
    mail.set_content("Tell me more.")
    return mail.as_bytes()


def bounce(received):
    return (
        f"From: mailer-daemon@mail.example\r\nTo: {ADDRESS}\r\nSubject: Undelivered\r\n"
        f"Message-ID: {make_msgid(domain='x.example')}\r\nX-Failed-Recipients: {received.recipients[0]}\r\n\r\n"
        f"No such user.\r\nMessage-ID: {received.message['Message-ID']}\r\n"
    ).encode()
