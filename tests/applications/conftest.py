from tests.queued import application, job, sound  # noqa: F401
