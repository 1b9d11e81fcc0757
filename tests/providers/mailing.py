from uuid import uuid4

from sendonce.providers import mailboxes
from sendonce.providers.mail.message import Attachment, Email, message_id

ADDRESS = "rita@agency.example"
EMPLOYER = "hr@acme.example"
CV = Attachment("Zoë Müller 履歴書.pdf", "application/pdf", b"%PDF-1.7\n.\r\n" + bytes(range(256)) * 40)


def an_email(job_id=None, **changes):
    fields = {
        "to": (EMPLOYER,),
        "subject": "Zoë Müller, 李小龍",
        "body": "Dear Zoë,\n.\nRita\n",
        "attachments": (CV,),
    }
    return Email(
        ADDRESS, "Ríta Ó", message_id=message_id(job_id or uuid4(), ADDRESS), **{**fields, **changes}
    )


def send(account, email=None):
    with mailboxes.prepare(account, email or an_email()) as call:
        return call.make()
