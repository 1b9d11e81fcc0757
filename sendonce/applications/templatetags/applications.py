"""Applications as they appear on other pages."""

from typing import Any

from django import template
from django.db.models import Exists, OuterRef

from sendonce.applications.views import stages
from sendonce.candidates.models import Candidate
from sendonce.openings.models import Opening
from sendonce.pages.lists import count_up_to
from sendonce.pages.templatetags.pages import badge
from sendonce.providers.mail.incoming import Nature
from sendonce.providers.models import InboundMail

register = template.Library()

PER_COLUMN = 8
PER_CANDIDATE = 50


@register.simple_tag
def stage_badge(stage: str) -> str:
    return badge(*stages.STAGES[stage])


@register.simple_tag
def applications_of(candidate: Candidate) -> stages.Rows:
    return stages.staged().filter(candidate__in=candidate.same_ids()).order_by("-id")[:PER_CANDIDATE]


@register.simple_tag
def pipeline_of(opening: Opening) -> list[dict[str, Any]]:
    """The columns that have anyone in them."""
    replied = Exists(InboundMail.objects.filter(job=OuterRef("job"), nature=Nature.REPLY))
    columns = []
    for name, (label, _) in stages.GROUPS.items():
        rows = stages.in_group(stages.staged().filter(opening=opening), name)
        if shown := list(rows.annotate(replied=replied).order_by("-id")[:PER_COLUMN]):
            count = count_up_to(rows) if len(shown) == PER_COLUMN else len(shown)
            columns.append({"name": name, "label": label, "rows": shown, "count": count})
    return columns
