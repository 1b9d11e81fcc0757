"""Database upkeep before a measurement."""

import os

import psycopg

FILLED = "SELECT relid::regclass::text FROM pg_stat_user_tables WHERE pg_relation_size(relid) > 0"


def analyse(url: str | None = None) -> None:
    """What autovacuum would have done, had the rows come in over weeks. It too leaves empty tables alone."""
    with psycopg.connect(url or os.environ["DATABASE_URL"], autocommit=True) as database:
        database.execute(f"VACUUM ANALYZE {', '.join(name for (name,) in database.execute(FILLED))}")
        database.execute("CHECKPOINT")
