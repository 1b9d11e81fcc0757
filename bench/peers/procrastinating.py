"""Procrastinate: LISTEN/NOTIFY, and a thread for each send in flight."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import procrastinate

from bench.peers import work

logging.disable(logging.WARNING)
app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=work.URL, min_size=2, max_size=8))
threads = ThreadPoolExecutor(work.THREADS)


@app.task(name="send")
async def send(number: int) -> None:
    await asyncio.get_running_loop().run_in_executor(threads, work.deliver, number)


@cache
def opened() -> procrastinate.App:
    return app.open()


def enqueue(number: int) -> None:
    opened()
    send.defer(number=number)


def run() -> None:
    work.pool()
    app.run_worker(concurrency=work.THREADS)


work.main(lambda: opened().schema_manager.apply_schema(), enqueue, run)
