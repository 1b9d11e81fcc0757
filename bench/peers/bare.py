"""smtplib between two commits: the least that anything which records its work can do."""

from concurrent.futures import ThreadPoolExecutor

from bench.peers import work

CLAIM = """UPDATE email SET state = 'claimed' WHERE id = (
    SELECT id FROM email WHERE state = 'new' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id"""


def execute(query: str, *params: object) -> list[tuple[int]]:
    with work.pool().connection() as database:
        return database.execute(query, params).fetchall()


def send_all(_: int) -> None:
    while claimed := execute(CLAIM):
        work.deliver(claimed[0][0])
        execute("UPDATE email SET state = 'done' WHERE id = %s RETURNING id", claimed[0][0])


def run() -> None:
    work.pool()
    with ThreadPoolExecutor(work.THREADS) as threads:
        list(threads.map(send_all, range(work.THREADS)))


work.main(lambda: None, lambda number: None, run)
