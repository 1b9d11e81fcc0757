"""An employer's web site: it serves the pages that a test gives it, and remembers every request."""

import pytest

from tests.servers.http import Response, StandIn

FORM = """<!doctype html><title>Engineer at Acme</title><h1>Engineer</h1>
<form method="post" action="/submit">
  <p><label>Full name <input name="name" required></label>
  <p><label for="e">Email</label> <input id="e" name="email" type="email" required>
  <p><label>CV <input name="cv" type="file"></label>
  <input type="hidden" name="token" value="1">
  <button>Apply</button>
</form>"""


def html(text, status=200):
    return Response(status, text.encode(), {"Content-Type": "text/html; charset=utf-8"})


def script(text):
    return Response(200, text.encode(), {"Content-Type": "text/javascript"})


class Employer(StandIn):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.pages = {"/apply": html(FORM)}
        self.form_url = self.url + "/apply"

    def handle(self, request):
        return self.pages.get(request.path, html("Not found", 404))

    def seen(self):
        return sorted((request.method, request.path) for request in self.requests)


@pytest.fixture
def employer():
    with Employer() as server:
        yield server
