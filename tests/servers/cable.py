"""A loopback connection to the tests' database that can be cut and mended."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

from psycopg.conninfo import conninfo_to_dict


class Cable(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, database_url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.far_end, self.cut = conninfo_to_dict(database_url), False
        login = database_url.partition("://")[2].rpartition("@")[0]
        self.url = f"postgresql://{login}@127.0.0.1:{self.server_address[1]}/{self.far_end['dbname']}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.cut = True
        self.shutdown()
        self.server_close()

    def connect(self):
        host, port = self.far_end["host"], int(self.far_end.get("port", 5432))
        if not host.startswith("/"):
            return socket.create_connection((host, port))
        database = socket.socket(socket.AF_UNIX)
        database.connect(f"{host}/.s.PGSQL.{port}")
        return database


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), self.server.connect() as database:
            other = {self.request: database, database: self.request}
            while True:
                ready, _, _ = select.select(list(other), [], [], 0.05)
                if self.server.cut:
                    return
                for end in ready:
                    if not (data := end.recv(65536)):
                        return
                    other[end].sendall(data)
