"""django-q2 on the ORM broker: a process for each send in flight, kept connections, quick polls, no results."""

import os
import signal

import dj_database_url
import django
from django.conf import settings
from django.core.management import call_command

from bench.peers import work

os.environ["PEER_CONNECTIONS"] = "1"
settings.configure(
    SECRET_KEY="bench",
    USE_TZ=True,
    INSTALLED_APPS=["django_q"],
    DATABASES={"default": dj_database_url.parse(work.URL, conn_max_age=None)},
    Q_CLUSTER={
        "orm": "default",
        "workers": 2 * work.THREADS,
        "bulk": 32,
        "poll": 0.02,
        "queue_limit": 4 * work.THREADS,
        "save_limit": -1,
        "recycle": 1_000_000,
        "timeout": 60,
        "retry": 120,
        "scheduler": False,
        "log_level": "ERROR",
    },
)
django.setup()

from django_q.tasks import async_task  # noqa: E402


def run() -> None:
    call_command("qcluster")
    signal.pause()  # The command returns at once, and the cluster is measured as this process's children.


work.main(
    lambda: call_command("migrate", verbosity=0),
    lambda number: async_task("bench.peers.work.deliver", number),
    run,
)
