#!/usr/bin/env python3
"""Times recall with the job idle and with a backlog. Usage: recall_under_backlog.py STEMMA [MESSAGES]

Half of the messages arrive in a revoked collection, which the job passes over. Lifting that revocation makes a
backlog in one write, so no import competes with the queries.
"""

import http.client
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

KEY = "a-root-key-for-this-benchmark"
GOODS = ["racks", "cables", "pallets", "motors", "labels", "crates", "belts", "seals"]
FORMS = ["Firm{} delivered the {} {} days late.", "I think Firm{} might reprice the {} by {} percent.",
         "Has Firm{} confirmed the {} on order {}?", "Firm{} invoiced the {} at {} euros."]
IDLE_SECONDS = 5


def measure(address: str, count: int) -> None:
    connection, rng = http.client.HTTPConnection(address, timeout=600), random.Random(1)

    def call(method: str, route: str, body: object = None) -> Any:
        connection.request(method, route, json.dumps(body) if body else None, {"Authorization": f"Bearer {KEY}"})
        response = connection.getresponse()
        answer = json.loads(response.read() or "null")
        if response.status >= 300:
            sys.exit(f"{route}: {answer}")
        return answer

    def post(numbers: range, collection: str) -> None:
        for start in range(0, len(numbers), 1000):
            call("POST", "/v1/sources", {"sources": [
                {"id": f"m{n}", "readers": ["everyone"], "collection": collection,
                 "text": rng.choice(FORMS).format(rng.randrange(2000), rng.choice(GOODS), rng.randrange(2, 5000)),
                 "occurred_at": f"2026-{n % 12 + 1:02}-{n % 28 + 1:02}T09:00:00Z"}
                for n in numbers[start:start + 1000]]})

    def recall_while(label: str, going: Callable[[float], bool]) -> None:
        times, began = [], time.monotonic()
        while going(time.monotonic() - began):
            for _ in range(20):
                query, started = f"Firm{rng.randrange(2000)} {rng.choice(GOODS)}", time.perf_counter()
                call("POST", "/v1/recall?asker=user:ana", {"query": query})
                times.append((time.perf_counter() - started) * 1000)
        times.sort()
        print(f"{label}: {len(times)} queries in {time.monotonic() - began:.1f} s, "
              f"median {times[len(times) // 2]:.2f} ms, p99 {times[len(times) * 99 // 100]:.2f} ms")

    call("POST", "/v1/principals", {"principals": [{"id": "user:ana"}]})
    post(range(1), "held")
    revocation = call("POST", "/v1/revocations", {"collection": "held", "reason": "benchmark"})["id"]
    post(range(1, count // 2), "held")
    post(range(count // 2, count), "open")
    call("POST", "/v1/consolidate")
    recall_while("idle before", lambda elapsed: elapsed < IDLE_SECONDS)
    call("DELETE", f"/v1/revocations/{revocation}")
    recall_while("backlog", lambda elapsed: elapsed < 0.1 or not call("GET", "/v1/consolidation")["settled"])
    call("POST", "/v1/consolidate")
    recall_while("idle after", lambda elapsed: elapsed < IDLE_SECONDS)


def main() -> None:
    with tempfile.TemporaryDirectory() as data:
        environment = {**os.environ, "STEMMA_ROOT_KEY": KEY, "STEMMA_EMBEDDINGS": "off"}
        server = subprocess.Popen([sys.argv[1], "serve", "--data", data, "--listen", "127.0.0.1:0"], env=environment)
        try:
            doorbell = Path(data, "server.json")
            while not doorbell.exists() and server.poll() is None:
                time.sleep(0.05)
            address = json.loads(doorbell.read_text())["url"].removeprefix("http://")
            measure(address, int(sys.argv[2]) if len(sys.argv) > 2 else 200_000)
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
