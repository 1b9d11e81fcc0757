from urllib.parse import urlsplit

from tests.factories import new_candidate
from tests.routes.table import PUBLIC, READ, SEND, VERIFY, Route
from tests.sequences.outreach import new_message


def token(owner):
    return [urlsplit(new_message(owner).unsubscribe_url).path.rpartition("/")[2]]


ROUTES = [
    Route("sequences:compose", get=SEND, post=SEND, of=new_candidate),
    Route("sequences:message", get=READ, of=new_message),
    Route("sequences:message_action", post=SEND, of=lambda owner: [new_message(owner).pk, "skip"]),
    Route("sequences:unsubscribe", get=PUBLIC, post=PUBLIC, of=token),
    Route("api:message-list", get=READ, post=SEND),
    Route("api:message-detail", get=READ, of=new_message),
    Route("api:message-skip", post=(SEND, VERIFY), of=new_message),
    Route("api:message-reset", post=(SEND, VERIFY), of=new_message),
    Route("api:message-retry", post=SEND, of=new_message),
]
