from tests.factories import new_candidate
from tests.routes.table import MANAGE, Route

ROUTES = [
    Route("privacy:index", get=MANAGE, post=MANAGE),
    Route("privacy:export", post=MANAGE, of=new_candidate),
    Route("privacy:erase", post=MANAGE, of=new_candidate),
    Route("api:candidate-privacy-erase", post=MANAGE, of=new_candidate),
    Route("api:candidate-privacy-export", get=MANAGE, of=new_candidate),
    Route("api:export-list", get=MANAGE),
]
