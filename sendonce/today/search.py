"""The search box in the sidebar."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from sendonce.candidates import models as candidates
from sendonce.openings import models as openings
from sendonce.pages.access import page
from sendonce.pages.folding import search_folded
from sendonce.pages.lists import search_text
from sendonce.tenants.middleware import Request
from sendonce.tenants.permissions import Permission

SHOWN = 10


@page(Permission.READ)
def search(request: Request) -> HttpResponse:
    text = search_text(request.GET.get("q", ""))
    people, vacancies = (
        list(search_folded(rows, text).order_by("-id")[:SHOWN])
        for rows in (
            candidates.Candidate.objects.filter(candidates.LISTED),
            openings.Opening.objects.filter(openings.LISTED),
        )
    )
    if text and len(found := people + vacancies) == 1:
        return redirect(found[0])
    values = {"text": text, "candidates": people, "openings": vacancies, "shown": SHOWN}
    return render(request, "today/search.html", values)
