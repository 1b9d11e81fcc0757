from django import forms
from django.http import HttpRequest

from sendonce.tenants.middleware import WORKSPACE
from sendonce.tenants.models import User
from sendonce.tenants.workspaces import create_workspace


class SignupFields(forms.Form):
    """What allauth's sign-up form asks for besides the login."""

    name = forms.CharField(label="Your name", max_length=200, required=False)
    workspace = forms.CharField(label="Agency or team", max_length=200, required=False)
    field_order = ("name", "workspace", "email", "password1")

    def signup(self, request: HttpRequest, user: User) -> None:
        user.name = self.cleaned_data["name"]
        user.save()
        member = create_workspace(self.cleaned_data["workspace"] or "My workspace", user)
        request.session[WORKSPACE] = str(member.tenant_id)
