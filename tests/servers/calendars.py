"""Calendars that count their writes: a real Radicale, and a stand-in for Google Calendar."""

import base64
import io
import logging
import re
import sys
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import icalendar
import radicale.config
from radicale.app import Application

from tests.servers.http import Response, StandIn
from tests.servers.oauth import OAuthStandIn


class Held(NamedTuple):
    id: str
    start: datetime
    end: datetime
    summary: str


class Radicale(StandIn):
    """Radicale's own application and storage, behind the front that can spoil its answers."""

    provider, address = "caldav", ""
    username, password = "ada", "correct-horse"
    environment = {}

    def __init__(self, directory, tls=None):
        super().__init__(tls)
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        (self.directory / "users").write_text(f"{self.username}:{self.password}\n")
        logging.getLogger("radicale").setLevel(logging.ERROR)
        configuration = radicale.config.load()
        auth = {"type": "htpasswd", "htpasswd_encryption": "plain", "delay": "0"}
        storage = {"filesystem_folder": str(self.directory)}
        configuration.update(
            {"auth": {**auth, "htpasswd_filename": str(self.directory / "users")}, "storage": storage},
            "tests",
            privileged=True,
        )
        self._application = Application(configuration)
        self._path = f"/{self.username}/work/"
        self.settings = {"url": self.url + self._path, "username": self.username, "password": self.password}
        # Each change that a client made: "created", "moved" or "deleted".
        self.changes = []
        self._as_owner("MKCALENDAR", "")

    def handle(self, request):
        response = self._run(request.method, request.path, request.headers, request.body)
        if response.status < 300 and request.method in ("PUT", "DELETE"):
            wrote = "created" if response.status == 201 else "moved"
            self.changes.append(wrote if request.method == "PUT" else "deleted")
        return response

    @property
    def events(self):
        """Read from Radicale's files."""
        files = (self.directory / "collection-root" / self._path.strip("/")).glob("*.ics")
        found = [icalendar.Calendar.from_ical(file.read_bytes()).walk("VEVENT")[0] for file in files]
        return sorted(Held(str(e["UID"]), e.start, e.end, str(e["SUMMARY"])) for e in found)

    def add_meeting(self, start, end, **properties):
        event, calendar, name = icalendar.Event(), icalendar.Calendar(), uuid4().hex
        fields = {"uid": name, "summary": "Meeting", "dtstart": start, "dtend": end, **properties}
        for field, value in fields.items():
            event.add(field, value)
        calendar.add_component(event)
        self._as_owner("PUT", f"{name}.ics", calendar.to_ical())

    def remove(self, event_id):
        self._as_owner("DELETE", f"{event_id}.ics")

    def _as_owner(self, method, name, body=b""):
        login = base64.b64encode(f"{self.username}:{self.password}".encode()).decode()
        response = self._run(method, self._path + name, {"Authorization": f"Basic {login}"}, body)
        assert response.status < 300, response

    def _run(self, method, path, headers, body):
        environ = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in headers.items()}
        environ |= {"REQUEST_METHOD": method, "PATH_INFO": path, "CONTENT_LENGTH": str(len(body))}
        environ |= {"CONTENT_TYPE": headers.get("Content-Type", ""), "SERVER_PROTOCOL": "HTTP/1.1"}
        environ |= {"wsgi.input": io.BytesIO(body), "wsgi.errors": sys.stderr}
        started = []
        content = b"".join(self._application(environ, lambda *arguments: started.extend(arguments)))
        return Response(int(started[0].split()[0]), content, dict(started[1]))


class GoogleCalendarStandIn(OAuthStandIn):
    """One calendar. An id is taken for good: a deleted event keeps its id and nothing else."""

    provider, issuer, service = "google_calendar", "GOOGLE", "GOOGLE_CALENDAR"

    def __init__(self):
        scopes = [f"https://www.googleapis.com/auth/calendar.{name}" for name in ("events", "freebusy")]
        super().__init__("ada@example.com", scopes)
        self.changes = []
        self._events = {}

    def api(self, request):
        if request.path == "/calendar/v3/freeBusy":
            return self._free_busy(request.json())
        match = re.fullmatch(r"/calendar/v3/calendars/(.+)/events(?:/(.+))?", request.path)
        if not match or match[1] != self.address:
            return _error(404, "notFound")
        if request.method == "POST":
            return self._insert(request.json())
        if match[2] not in self._events:
            return _error(404, "notFound")
        return self._change(request, self._events[match[2]])

    @property
    def events(self):
        return sorted(
            Held(
                e["id"], *(datetime.fromisoformat(e[at]["dateTime"]) for at in ("start", "end")), e["summary"]
            )
            for e in self._events.values()
            if e["status"] != "cancelled"
        )

    def add_meeting(self, start, end):
        times = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": end.isoformat()}}
        self._store({"id": uuid4().hex, "summary": "Meeting", "status": "confirmed", **times})

    def remove(self, event_id):
        self._store({"id": event_id, "status": "cancelled"})

    def _insert(self, event):
        if not re.fullmatch("[a-v0-9]{5,1024}", event["id"]):
            return _error(400, "invalid")
        if event["id"] in self._events:
            return _error(409, "duplicate")
        self.changes.append("created")
        return self._store(event)

    def _change(self, request, event):
        if request.method == "GET":
            return Response(200, event)
        if request.headers.get("If-Match", "*") not in ("*", event["etag"]):
            return _error(412, "conditionNotMet")
        deleted = event["status"] == "cancelled"
        if request.method == "PATCH":
            self.changes.append("created" if deleted else "moved")
            return self._store(event | request.json())
        if deleted:
            return _error(410, "deleted")
        self.changes.append("deleted")
        self.remove(event["id"])
        return Response(204)

    def _store(self, event):
        self._events[event["id"]] = {**event, "etag": f'"{uuid4().int}"'}
        return Response(200, self._events[event["id"]])

    def _free_busy(self, query):
        first, last = (datetime.fromisoformat(query[edge]) for edge in ("timeMin", "timeMax"))
        busy = [
            {"start": event.start.isoformat(), "end": event.end.isoformat()}
            for event in self.events
            if event.start < last and first < event.end
        ]
        missing = {"busy": [], "errors": [{"domain": "global", "reason": "notFound"}]}
        ids = [item["id"] for item in query["items"]]
        calendars = {id: {"busy": busy} if id == self.address else missing for id in ids}
        return Response(200, {"calendars": calendars})


def _error(status, reason):
    return Response(status, {"error": {"code": status, "message": reason, "errors": [{"reason": reason}]}})
