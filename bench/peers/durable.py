"""DBOS: a queued workflow of one step, with quick polls."""

import os
import threading
from functools import cache

from dbos import DBOS, DBOSClient

from bench.peers import work

VERSION = "bench"


@DBOS.step()
def deliver(number: int) -> None:
    work.deliver(number)


@DBOS.workflow(name="send")
def send(number: int) -> None:
    deliver(number)


def launch() -> None:
    shared = {"name": "bench", "application_version": VERSION, "log_level": "ERROR"}
    DBOS(config={**shared, "system_database_url": work.URL, "executor_id": str(os.getpid())})
    DBOS.launch()
    DBOS.register_queue("mail", worker_concurrency=work.THREADS, polling_interval_sec=0.02)


def set_up() -> None:
    launch()
    DBOS.destroy()


@cache
def client() -> DBOSClient:
    return DBOSClient(system_database_url=work.URL)


def enqueue(number: int) -> None:
    client().enqueue({"queue_name": "mail", "workflow_name": "send", "app_version": VERSION}, number)


def run() -> None:
    work.pool()
    launch()
    threading.Event().wait()


work.main(set_up, enqueue, run)
