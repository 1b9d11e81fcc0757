from django.urls import path

from sendonce.today import views

urlpatterns = [path("", views.today, name="today")]
