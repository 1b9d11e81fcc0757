"""Load past applications, then put one candidate forward, over a network that may lose any reply.

    SENDONCE_URL=https://sendonce.agency.example SENDONCE_API_KEY=so_... \\
        python send_application.py MAILBOX_ID history.csv cv.pdf

It needs only httpx. Edit CANDIDATE and OPENING first.
"""

import os
import sys
import time
import uuid
from pathlib import Path

import httpx

CANDIDATE = {"external_id": "ats-1042", "name": "Ada Sample", "emails": ["ada@mail.example"]}
OPENING = {
    "external_id": "ats-77",
    "employer": "Example Ltd",
    "title": "Data Engineer",
    "url": "https://employer.example/jobs/77",
    "apply_email": "hiring@employer.example",
}

client = httpx.Client(
    base_url=f"{os.environ['SENDONCE_URL']}/api/v1/",
    headers={"Authorization": f"Bearer {os.environ['SENDONCE_API_KEY']}"},
    timeout=30,
)


class Refused(Exception):
    """Its argument is the problem details."""


def call(method, path, **body):
    """One key for all the tries of one call, so the work is done once however often it arrives."""
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    for tries in range(12):
        wait = min(0.1 * 2**tries, 30)
        try:
            reply = client.request(method, path, headers=headers, **body)
        except httpx.TransportError:
            pass
        else:
            if reply.is_success:
                return reply.json()
            if reply.status_code < 500 and "Retry-After" not in reply.headers:
                raise Refused(reply.json())
            wait = float(reply.headers.get("Retry-After", wait))
        time.sleep(wait)
    sys.exit(f"No answer to {method} {path}.")


def wait_while(path, *states):
    while (found := call("GET", path))["state"] in states:
        time.sleep(0.5)
    return found


def save(records, fields):
    """The history may have brought the same person or opening in already, without our id."""
    try:
        return call("POST", f"{records}/upsert/", json=fields)
    except Refused as refusal:
        if not (existing := refusal.args[0].get("existing")):
            raise
    return call("PATCH", f"{records}/{existing}/", json=fields)


def upload(path):
    return {"file": (Path(path).name, Path(path).read_bytes())}


def main(mailbox, history, cv):
    # First the history, or nothing would stop a repeat of what went before Sendonce.
    started = call("POST", "imports/", data={"kind": "applications"}, files=upload(history))
    imported = wait_while(f"imports/{started['id']}/", "running")
    if imported["state"] != "done" or imported["rejected"]:
        sys.exit(f"The history is incomplete: {imported['reason'] or imported['rejected']}")

    candidate = save("candidates", CANDIDATE)
    opening = save("openings", OPENING)
    document = call("POST", f"candidates/{candidate['id']}/documents/", files=upload(cv))
    draft = {
        "candidate": candidate["id"],
        "opening": opening["id"],
        "channel": "email",
        "account": mailbox,
        "subject": "{{ candidate.name }} for {{ opening.title }}",
        "body": "Please find the CV attached.",
        "documents": [document["id"]],
    }
    path = f"applications/{call('POST', 'applications/', json=draft)['id']}/"

    # Show `rehearsal["preview"]` to whoever approves. The fingerprint binds their approval to it.
    rehearsal = call("POST", f"{path}rehearse/")["rehearsal"]
    call("POST", f"{path}approve/", json={"fingerprint": rehearsal["fingerprint"]})
    call("POST", f"{path}send/")
    application = wait_while(path, "queued", "claimed", "sending")
    print(application["state"], application["reason"])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Refused as refusal:
        sys.exit("{code}: {detail}".format(**refusal.args[0]))
