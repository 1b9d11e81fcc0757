from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from sendonce.tenants.middleware import WORKSPACE, Request
from sendonce.tenants.workspaces import workspaces_of


@login_required
def workspaces(request: Request) -> HttpResponse:
    mine = workspaces_of(request.user)
    if request.POST.get("workspace") in {str(tenant.id) for tenant in mine}:
        request.session[WORKSPACE] = request.POST["workspace"]
        return redirect("/")
    return render(request, "teams/workspaces.html", {"workspaces": mine})
