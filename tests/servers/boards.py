"""A stand-in for the public board APIs of Greenhouse, Lever and Ashby, all on one port."""

import re
import uuid

import pytest

from tests.servers.http import Response, StandIn

SITES = {
    "greenhouse": "https://job-boards.greenhouse.io/acme",
    "lever": "https://jobs.lever.co/acme",
    "ashby": "https://jobs.ashbyhq.com/acme",
}


class Boards(StandIn):
    """Each vendor has one board, named acme."""

    def __init__(self):
        super().__init__()
        self.postings = {vendor: {} for vendor in SITES}
        self.page_size = 100
        self._last_id = 1000

    def environment(self):
        return {f"SENDONCE_{vendor.upper()}_URL": self.url for vendor in SITES}

    def post(self, vendor, title):
        """Publish a posting, and return its link."""
        self._last_id += 1
        key = self._last_id if vendor == "greenhouse" else str(uuid.UUID(int=self._last_id))
        link = f"{SITES[vendor]}/jobs/{key}" if vendor == "greenhouse" else f"{SITES[vendor]}/{key}"
        self.postings[vendor][link] = {
            "greenhouse": {"id": key, "title": title, "location": {"name": "Berlin"}, "absolute_url": link},
            "lever": {"id": key, "text": title, "categories": {"location": "Berlin"}, "hostedUrl": link},
            "ashby": {"id": key, "title": title, "location": "Berlin", "jobUrl": link, "isListed": True},
        }[vendor]
        return link

    def close(self, link):
        for postings in self.postings.values():
            postings.pop(link, None)

    def handle(self, request):
        greenhouse, lever, ashby = (list(postings.values()) for postings in self.postings.values())
        if request.path == "/v1/boards/acme/jobs":
            return Response(200, {"jobs": greenhouse, "meta": {"total": len(greenhouse)}})
        if request.path == "/v0/postings/acme":
            skip, limit = int(request.query["skip"]), min(int(request.query["limit"]), self.page_size)
            return Response(200, lever[skip : skip + limit])
        if request.path == "/posting-api/job-board/acme":
            start = int(request.query.get("cursor", 0))
            end = start + self.page_size
            more = {"moreDataAvailable": True, "nextCursor": str(end)} if end < len(ashby) else {}
            return Response(200, {"jobs": ashby[start:end], **more})
        if one := re.fullmatch(r"/v1/boards/acme/jobs/(.+)|/v0/postings/acme/(.+)", request.path):
            for posting in greenhouse if one[1] else lever:
                if str(posting["id"]) == (one[1] or one[2]):
                    return Response(200, posting)
        return Response(404, {"error": "Not found"})


@pytest.fixture
def boards(monkeypatch):
    with Boards() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server
