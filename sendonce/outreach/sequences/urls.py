from django.urls import path

from sendonce.outreach.sequences.views import messages, unsubscribe

app_name = "sequences"
urlpatterns = [
    path("candidates/<uuid:pk>/email/", messages.compose, name="compose"),
    path("messages/<uuid:pk>/", messages.detail, name="message"),
    path("messages/<uuid:pk>/<action>/", messages.act, name="message_action"),
    # Sent emails carry this address for ever.
    path("unsubscribe/<token>", unsubscribe.one_click, name="unsubscribe"),
]
