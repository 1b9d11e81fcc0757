"""An SMTP server that notes when each message has arrived, and replies 200 ms later.

It reads a message in one piece. A server that reads line by line would take more processor time than some of
the senders, on cores that it shares with them.
"""

import asyncio
import threading
import time
from contextlib import suppress

REPLY_SECONDS = 0.2


class Sink:
    def __init__(self) -> None:
        # The recipient and the time, in order.
        self.arrivals: list[tuple[str, float]] = []
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(
            asyncio.start_server(self.talk, "127.0.0.1", 0, limit=2**22, backlog=512)
        )
        self.port: int = server.sockets[0].getsockname()[1]
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        recipient = ""
        writer.write(b"220 sink\r\n")
        with suppress(OSError, asyncio.IncompleteReadError):
            while (line := await reader.readline()) and (verb := line[:4].upper()) != b"QUIT":
                if verb == b"RCPT":
                    recipient = line.decode().partition("<")[2].partition("@")[0]
                elif verb == b"DATA":
                    writer.write(b"354 Go on\r\n")
                    await reader.readuntil(b"\r\n.\r\n")
                    self.arrivals.append((recipient, time.time()))
                    await asyncio.sleep(REPLY_SECONDS)
                writer.write(b"250 OK\r\n")
            writer.write(b"221 Bye\r\n")
        writer.close()

    def wait_for(self, count: int, seconds: float = 300) -> None:
        deadline = time.monotonic() + seconds
        while len(self.arrivals) < count:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{len(self.arrivals)} of {count} messages arrived")
            time.sleep(0.05)

    def waits(self, asked: dict[str, float]) -> list[float]:
        """For each recipient, the seconds from asking to arriving."""
        return [arrived - asked[name] for name, arrived in self.arrivals if name in asked]


def p95(values: list[float]) -> float:
    return sorted(values)[round(0.95 * (len(values) - 1))]
