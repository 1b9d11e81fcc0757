"""Every error as RFC 9457 problem details, with a stable `code`."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, serializers

from sendonce.refusals import Invalid, Refusal

CONTENT_TYPE = "application/problem+json"


class Problem(serializers.Serializer[Any]):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="Stable. Branch on this, and show `detail` to people.")
    detail = serializers.CharField()


def problem(status: int, code: str, detail: str, **extra: Any) -> JsonResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return JsonResponse(
        {**body, "code": code, "detail": detail, **extra}, status=status, content_type=CONTENT_TYPE
    )


def handle(error: Exception, context: dict[str, Any]) -> JsonResponse | None:
    if isinstance(error, Invalid):
        return problem(error.status, error.code, error.reason, errors={error.field: [error.reason]})
    if isinstance(error, Refusal):
        return problem(error.status, error.code, error.reason, **error.extra)
    if isinstance(error, Http404 | ObjectDoesNotExist):
        return problem(404, "not_found", "There is no such object in this workspace.")
    if isinstance(error, SuspiciousOperation):
        return problem(400, "invalid", "The request has too many fields or files, or is too large.")
    if isinstance(error, exceptions.ValidationError):
        errors: dict[str, list[str]] = {}
        for field, message in _flatten(error.detail):
            errors.setdefault(field or "body", []).append(message)
        detail = " ".join(f"{field}: {messages[0]}" for field, messages in list(errors.items())[:10])
        return problem(400, "invalid", detail, errors=errors)
    if isinstance(error, exceptions.APIException):
        response = problem(
            error.status_code, getattr(error.detail, "code", error.default_code), str(error.detail)
        )
        if error.status_code == 401:
            response["WWW-Authenticate"] = "Bearer"
        return response
    return None


def _flatten(detail: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _flatten(inner, path if name == "non_field_errors" else f"{path}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flatten(inner, path)
    else:
        yield path, str(detail)


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    return problem(404, "not_found", "There is no such route. Every route ends in a slash.")
