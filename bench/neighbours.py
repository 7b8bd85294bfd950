#!/usr/bin/env python3
"""Measures what heavy statements do to the other sessions of a server.

For each statement, every backend is kept busy with it while one more session reads single rows. Then
the heavy sessions are cancelled. It needs psycopg 3, and finds the server through the PG* variables.
"""

import argparse
import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import psycopg

ROWS = 1_000_000
ENDLESS = "generate_series(1, 1000000000000) g"
PAUSE_BETWEEN_READS = 0.001
SETUP = f"""
    DROP TABLE IF EXISTS neighbours;
    CREATE TABLE neighbours AS SELECT g AS id, md5(g::text) AS name FROM generate_series(1, {ROWS}) g;
    ALTER TABLE neighbours ADD PRIMARY KEY (id)"""
IN_MEMORY = "SET LOCAL work_mem = '1GB'; "
SORT = "SELECT name FROM neighbours ORDER BY name OFFSET 2000000"
GROUP = "SELECT name FROM neighbours GROUP BY name HAVING count(*) > 1"


def numbers(count: int, form: str = "{}", separator: str = ", ") -> str:
    return separator.join(form.format(number) for number in range(count))


STATEMENTS = {
    "series": f"SELECT count(*) FROM {ENDLESS}",
    "empty join": "SELECT 1 FROM neighbours a, neighbours b WHERE a.id + b.id < 0",
    "recursion": "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r",
    "sort on disk": SORT,
    "sort in memory": IN_MEMORY + SORT,
    "hash on disk": GROUP,
    "hash in memory": IN_MEMORY + GROUP,
    "window": "SELECT max(n) FROM (SELECT rank() OVER (ORDER BY name) n FROM neighbours) ranks",
    "index build": "BEGIN; CREATE INDEX ON neighbours (name); ROLLBACK",
    "copy": "COPY neighbours TO STDOUT",
    "join order": "EXPLAIN SELECT 1 FROM neighbours" + numbers(200, " JOIN neighbours n{} USING (id)", ""),
    "long IN": f"SELECT 1 FROM neighbours WHERE -id - 1 IN ({numbers(100_000)}) AND id = 1",
    "long VALUES": f"SELECT count(*) FROM (VALUES {numbers(100_000, '({})')}) v",
    "many statements": numbers(20_000, "SET LOCAL a.b = {}", "; "),
    "slow rows": f"SELECT max(md5(repeat(g::text, 1000000))) FROM {ENDLESS}",
    "LIKE": "SELECT repeat('a', 1000000) LIKE '%' || repeat('a', 100000) || 'b'",
    "regexp": "SELECT string_agg(name, '') ~ '[0-7].{200}x' FROM neighbours WHERE id < 100000",
    "numeric": f"SELECT max(sqrt(g + 1e20000) * ln(g + 1e-500)) FROM {ENDLESS}",
    "jsonb": "SELECT length(jsonb_agg(name)::text::jsonb::text) FROM neighbours WHERE id < 100000",
    "arrays": "SELECT a @> a FROM (SELECT array_agg(name) a FROM neighbours WHERE id < 100000) names",
}


def connect() -> psycopg.Connection:
    return psycopg.connect(autocommit=True, prepare_threshold=None)


def repeat(session: psycopg.Connection, statement: bytes, stop: threading.Event) -> float:
    """Runs the statement until told to stop, and returns the time at which it last ended."""
    while not stop.is_set():
        try:
            if statement.startswith(b"COPY"):
                with session.cursor().copy(statement) as rows:
                    while rows.read():
                        pass
            else:
                session.execute(statement)
        except psycopg.errors.QueryCanceled:
            break
    return time.perf_counter()


def read_rows(seconds: float) -> list[float]:
    """Returns the time of each read. It has a process to itself, so that no thread holds it up."""
    reads: list[float] = []
    with connect() as reader:
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end:
            reader.execute("SELECT name FROM neighbours WHERE id = %s", [len(reads) + 1])
            reads.append(time.perf_counter() - start)
            time.sleep(PAUSE_BETWEEN_READS)
    return reads


def measure(statement: str, heavy_sessions: int, seconds: float) -> tuple[list[float], float]:
    """Returns the times of the reads, in order of size, and how long the slowest cancel took."""
    sessions, stop = [connect() for _ in range(heavy_sessions)], threading.Event()
    process = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    with process, ThreadPoolExecutor(heavy_sessions) as threads:
        reading = process.submit(read_rows, seconds)
        runs = [threads.submit(repeat, session, statement.encode(), stop) for session in sessions]
        reads = reading.result()
        stop.set()
        cancels = []
        for session, run in zip(sessions, runs):
            start = time.perf_counter()
            session.cancel_safe()
            cancels.append(max(run.result() - start, 0))
            session.close()
    return sorted(reads), max(cancels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(STATEMENTS)}")
    parser.add_argument("--per-backend", type=int, default=1, help="heavy sessions on each backend")
    parser.add_argument("--seconds", type=float, default=2, help="for each statement")
    options = parser.parse_args()
    with connect() as session:
        session.execute(SETUP.encode())
        [(backends,)] = session.execute("SHOW backends")
    print(f"{'ms':16}{'median':>8}{'99%':>8}{'worst':>8}{'cancel':>8}")
    for name in options.names or STATEMENTS:
        reads, cancel = measure(STATEMENTS[name], int(backends) * options.per_backend, options.seconds)
        figures = reads[len(reads) // 2], reads[len(reads) * 99 // 100], reads[-1], cancel
        print(f"{name:16}" + "".join(f"{figure * 1000:8.1f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
