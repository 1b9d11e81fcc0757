import socket

_held = socket.socket()
_held.bind(("127.0.0.1", 0))
# Ours for as long as the tests run, and never listening, so every connection to it is refused.
CLOSED_PORT = _held.getsockname()[1]
CLOSED_URL = f"http://127.0.0.1:{CLOSED_PORT}"


def unused_port():
    """For a server that another process is about to start."""
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]
