"""Measures what MCP and the packages add to a recall, each against bare HTTP on the same server.

    STEMMA=target/release/stemma python clients/checks/overhead.py

It needs the Python package and clients/requirements.txt installed, and the TypeScript package built.
"""

import asyncio
import http.client
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from server import BINARY, ROOT_KEY, Server, serving
from stemma import AsyncStemma, Stemma

SOURCES, ROUNDS, WARM_UP = 5_000, 500, 50
SEARCH = {"query": "word17 word40"}
CALL = json.dumps(
    {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall", "arguments": SEARCH}}
)
# Answers each line with the milliseconds that one recall took.
NODE = """
import { createInterface } from "node:readline";
import { Stemma } from "./typescript/dist/index.js";
const reader = new Stemma({ url: process.env.STEMMA_SERVER, key: process.env.STEMMA_KEY }).reader();
for await (const query of createInterface({ input: process.stdin })) {
  const start = performance.now();
  await reader.recall(query);
  console.log(performance.now() - start);
}"""

Probe = Callable[[], Awaitable[float]]


def load(server: Server) -> str:
    """Fills the store, and returns a user's key."""
    words, stemma = random.Random(1), Stemma(server.url, ROOT_KEY)
    stemma.put_principals([{"id": "user:ana"}])
    texts = (" ".join(f"word{words.randrange(2_000)}" for _ in range(20)) for _ in range(SOURCES))
    at = "2026-03-02T09:00:00Z"
    stemma.put_sources(
        [{"id": str(n), "text": t, "readers": ["everyone"], "occurred_at": at} for n, t in enumerate(texts)]
    )
    stemma.request("POST", "/v1/consolidate")
    stemma.reader("user:ana").start_run(id="r", goal="Measure")
    return str(stemma.request("POST", "/v1/keys", {"principal": "user:ana", "scopes": ["read"]})["key"])


def timed(action: Callable[[], Any]) -> Probe:
    async def probe() -> float:
        start = time.perf_counter()
        result = action()
        result = await result if asyncio.iscoroutine(result) else result
        elapsed = time.perf_counter() - start
        assert "word17" in str(result), result
        return elapsed * 1_000

    return probe


def exchange(process: "subprocess.Popen[str]", line: str) -> str:
    assert process.stdin and process.stdout
    print(line, file=process.stdin, flush=True)
    return str(process.stdout.readline())


async def measure(server: Server, key: str) -> dict[str, float]:
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
    env = server.client_environment() | {"STEMMA_KEY": key}

    def post(route: str, body: str) -> Any:
        connection.request("POST", route, body.encode(), headers | {"accept": "application/json, text/event-stream"})
        return json.load(connection.getresponse())

    def start(*command: str) -> "subprocess.Popen[str]":
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=Path(__file__).parents[1], env=env, stdin=pipe, stdout=pipe, text=True)

    async def in_node() -> float:
        return float(exchange(node, SEARCH["query"]))

    blocking, awaiting = Stemma(server.url, key).reader(), AsyncStemma(server.url, key).reader()
    with start(BINARY, "mcp") as stdio, start("node", "--input-type=module", "-e", NODE) as node:
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "probe", "version": "1"}}
        exchange(stdio, json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))
        async with (
            httpx2.AsyncClient(headers=headers) as http_client,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http_client)) as over_http,
            Client(StdioServerParameters(command=BINARY, args=["mcp"], env=env)) as over_stdio,
        ):
            probes: dict[str, Probe] = {
                "HTTP": timed(lambda: post("/v1/recall", json.dumps(SEARCH))),
                "Python": timed(lambda: blocking.recall(SEARCH["query"])),
                "Python, async": timed(lambda: awaiting.recall(SEARCH["query"])),
                "TypeScript": in_node,
                "HTTP, in a run": timed(lambda: post("/v1/recall?run=r", json.dumps(SEARCH))),
                "MCP over HTTP": timed(lambda: post("/mcp", CALL)),
                "MCP over stdio": timed(lambda: json.loads(exchange(stdio, CALL))),
                "MCP over HTTP, with its Python client": timed(lambda: over_http.call_tool("recall", SEARCH)),
                "MCP over stdio, with its Python client": timed(lambda: over_stdio.call_tool("recall", SEARCH)),
            }
            # In turns, so that other load on the machine falls on all alike.
            rounds = [{name: await probe() for name, probe in probes.items()} for _ in range(WARM_UP + ROUNDS)]
    return {name: statistics.median(times[name] for times in rounds[WARM_UP:]) for name in probes}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder) / "data") as scratch:
        for name, median in asyncio.run(measure(scratch, load(scratch))).items():
            print(f"{name:40} {median:6.2f} ms")
