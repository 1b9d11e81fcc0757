from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from sendonce.ledger import sql


def alive(request: HttpRequest) -> HttpResponse:
    try:
        sql.now()
    except DatabaseError:
        return HttpResponse("The database cannot be reached.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")
