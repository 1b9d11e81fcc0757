from django.urls import path

from sendonce.teams import views

app_name = "teams"
urlpatterns = [path("workspaces/", views.workspaces, name="workspaces")]
