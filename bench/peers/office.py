"""django-post_office: two processes, large batches, no logs. It keeps attachments in files, and its connections."""

import io
import os

import dj_database_url
import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from bench.peers import work

settings.configure(
    SECRET_KEY="bench",
    USE_TZ=True,
    INSTALLED_APPS=["post_office"],
    DATABASES={"default": dj_database_url.parse(work.URL)},
    MEDIA_ROOT=os.environ["SENDONCE_DATA_DIR"],
    EMAIL_HOST="127.0.0.1",
    EMAIL_PORT=work.PORT,
    POST_OFFICE={"BATCH_SIZE": 500, "THREADS_PER_PROCESS": work.THREADS, "LOG_LEVEL": 0},
)
django.setup()

from post_office import mail  # noqa: E402


def enqueue(number: int) -> None:
    mail.send(
        f"r{number}@employer.example",
        f"desk{number % 40}@agency.example",
        subject="Zoë Sample for Engineer",
        message="Please find the CV attached.",
        attachments={"cv.pdf": django.core.files.File(io.BytesIO(os.urandom(50_000)))},
    )


def run() -> None:
    while mail.get_queued().exists():
        mail.send_queued(processes=2)
        connection.close()  # Its forked children have closed the socket.


work.main(lambda: call_command("migrate", verbosity=0), enqueue, run)
