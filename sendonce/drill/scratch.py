"""An installation that exists for one run, and knows nothing of the real one."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import django
import psutil
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from sendonce.config import embedded
from sendonce.config.environment import python_path


@contextmanager
def installation(
    server_settings: Mapping[str, str] | None = None, **environment: str
) -> Iterator[embedded.Server]:
    """Point this process and its children at a new database. It must come before Django is set up."""
    assert not settings.configured
    kept = ("SENDONCE_POSTGRES_BIN",)
    for name in [name for name in os.environ if name.startswith(("SENDONCE_", "PG")) and name not in kept]:
        del os.environ[name]
    with (
        tempfile.TemporaryDirectory(prefix="sendonce-scratch-") as directory,
        embedded.running(Path(directory), server_settings) as url,
    ):
        os.environ.update(
            DATABASE_URL=url,
            DJANGO_SETTINGS_MODULE="sendonce.config.settings",
            SENDONCE_DATA_DIR=directory,
            SENDONCE_SECRET_KEY=secrets.token_urlsafe(48),
            SENDONCE_OUTBOUND_HOSTS="127.0.0.1",
            **environment,
        )
        django.setup()
        call_command("migrate", verbosity=0)
        try:
            yield embedded.Server(Path(directory), server_settings)
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]


class Group:
    """A command and all of its processes. Leaving the context kills them."""

    def __init__(self, *arguments: str, **environment: str) -> None:
        self.command = [sys.executable, "-P", "-m", *arguments]
        self.environment = {**os.environ, "PYTHONPATH": python_path(), **environment}
        self.log = Path(os.environ["SENDONCE_DATA_DIR"], "workers.log")

    def start(self) -> None:
        with self.log.open("a") as log:
            self.leader = subprocess.Popen(
                self.command, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )

    def processes(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            leader = psutil.Process(self.leader.pid)
            return [leader, *leader.children(recursive=True)]
        return []

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.leader.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.leader.wait()

    def __enter__(self) -> "Group":
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()
