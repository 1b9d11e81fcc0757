import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Barrier

from django.db import connection


def wait_until(condition, seconds=90):
    """The condition's first true value. The deadline only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Waited in vain"
        time.sleep(0.03)
    return value


def wait_for_state(job, *states):
    def reached():
        job.refresh_from_db()
        return job.state in states

    try:
        wait_until(reached)
    except AssertionError:
        raise AssertionError(f"Still {job.state} ({job.code}: {job.reason}), not {states}") from None
    return job


def in_thread(function, *args):
    """Run on a connection of its own, in the caller's tenant. Returns a future."""

    def run():
        try:
            return function(*args)
        finally:
            connection.close()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, run)
    pool.shutdown(wait=False)
    return future


def at_once(functions):
    """Race these. Returns what each returned or raised."""
    start = Barrier(len(functions))

    def racer(function):
        start.wait()
        return function()

    futures = [in_thread(racer, function) for function in functions]
    return [future.exception(120) or future.result() for future in futures]
