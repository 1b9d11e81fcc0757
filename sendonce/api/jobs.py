from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sendonce.api.base import Readable, action
from sendonce.ledger import verification
from sendonce.ledger.kinds import Gate, incidental
from sendonce.ledger.models import Intent, Job, Outcome, Run
from sendonce.tenants.permissions import Permission


class GateSerializer(serializers.Serializer[Gate]):
    name = serializers.CharField()
    passed = serializers.BooleanField()
    code = serializers.CharField(allow_null=True, help_text="Null while it passes.")
    reason = serializers.CharField()

    def to_representation(self, instance: Gate) -> dict[str, Any]:
        return {**instance.extra, **super().to_representation(instance), "code": instance.code or None}


class RunSerializer(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        fields = ("id", "purpose", "inputs", "created_at", "ended_at", "ending", "code")


class IntentSerializer(serializers.ModelSerializer[Intent]):
    class Meta:
        model = Intent
        fields = ("id", "run", "content_hash", "reference", "inputs", "created_at")


class OutcomeSerializer(serializers.ModelSerializer[Outcome]):
    detail = serializers.CharField(
        source="note.text", default="", help_text="The provider's words, or the evidence."
    )
    by = serializers.CharField(allow_null=True)

    class Meta:
        model = Outcome
        fields = ("id", "result", "source", "code", "detail", "receipt", "run", "by", "created_at")


class JobSerializer(serializers.ModelSerializer[Job]):
    work = serializers.UUIDField(source="work_id", help_text="The application, message, booking or order.")
    skipped = serializers.BooleanField()
    runs = RunSerializer(many=True)
    intent = serializers.SerializerMethodField()
    outcomes = OutcomeSerializer(many=True)

    class Meta:
        model = Job
        fields = (
            *("id", "kind", "work", "state", "code", "reason", "skipped", "skip", "attempt", "predecessor"),
            *("runs", "intent", "outcomes", "created_at", "changed_at", "due_at", "done_at"),
        )

    @extend_schema_field(IntentSerializer(allow_null=True))
    def get_intent(self, job: Job) -> Any:
        return next((IntentSerializer(intent).data for intent in job.intents.all()), None)


class VerdictSerializer(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(verification.Verdict.choices)
    evidence = serializers.CharField()


class JobFilter(filters.FilterSet):
    candidate = filters.UUIDFilter("subject")

    class Meta:
        model = Job
        fields = ("state", "kind")


class Jobs(Readable[Job]):
    """The ledger: every piece of outbound work, with its runs, its intent and what is known of it."""

    queryset = Job.objects.prefetch_related(
        Prefetch("runs", Run.objects.order_by("created_at")),
        "intents",
        Prefetch("outcomes", Outcome.objects.select_related("note", "by")),
    )
    serializer_class = JobSerializer
    filterset_class = JobFilter
    needs = {"verify": (Permission.VERIFY, Permission.SEND)}

    def get_queryset(self) -> QuerySet[Job]:
        asked_for = self.action != "list" or "kind" in self.request.query_params
        return super().get_queryset() if asked_for else super().get_queryset().exclude(kind__in=incidental())

    @action(VerdictSerializer)
    def verify(self, request: Request, pk: UUID) -> Response:
        """Give a verdict. It needs the scope `verify`, except from whoever a web form was handed to."""
        job = self.get_object()
        verification.require_may_verify(self.actor, job)
        return self.show(verification.verify(self.actor, job, **self.given(VerdictSerializer)))
