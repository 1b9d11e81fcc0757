from tests.routes.table import NOBODY, PUBLIC, Route

ROUTES = [
    Route("healthz", get=PUBLIC),
    Route("metrics", get=NOBODY),
    # With no worker it answers 503, which the table would take for a failure. tests/operations tries it.
    Route("readyz"),
]
