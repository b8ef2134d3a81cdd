"""The official MCP client, which checks every result against the tool's output schema."""

import asyncio
import json
from pathlib import Path
from typing import Any

import httpx2
import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from server import BINARY, Server, environment
from stemma import Stemma


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def converse(client: Client, stemma: Stemma) -> None:
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["recall", "context", "entity", "remember", "why"]
    for tool in tools:
        Draft202012Validator.check_schema(tool.input_schema)
        assert tool.output_schema and tool.annotations
        assert tool.annotations.read_only_hint == (tool.name != "remember")

    found = (await call(client, "recall", query="zirconium"))["memories"][0]
    assert found["sources"] == ["wiki/price"]
    assert "zirconium" in (await call(client, "context", query="zirconium price"))["prompt"]
    assert (await call(client, "entity", name="Acme"))["entities"][0]["fields"]["lead_days"]["value"] == 14
    fact = await call(client, "remember", text="Stock up on cladding.")
    assert "wiki/price" in [node["id"] for node in (await call(client, "why", memory=fact["id"]))["nodes"]]
    assert (await call(client, "recall", query="cladding"))["memories"][0]["id"] == fact["id"]

    stemma.revoke(["wiki/price"], "sent in error")
    for word in ["zirconium", "cladding"]:
        assert await call(client, "recall", query=word) == {"memories": []}
        assert word not in (await call(client, "context", query=word))["prompt"]
    assert (await client.call_tool("why", {"memory": fact["id"]})).is_error


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_a_conversation(server: Server, stemma: Stemma, transport: str, mode: str) -> None:
    key = stemma.request("POST", "/v1/keys", {"principal": "user:ana", "scopes": ["read", "write"]})["key"]

    async def connect() -> None:
        async with httpx2.AsyncClient(headers={"authorization": f"Bearer {key}"}) as http:
            process = StdioServerParameters(
                command=BINARY, args=["mcp"], env=server.client_environment() | {"STEMMA_KEY": key}
            )
            target = streamable_http_client(f"{server.url}/mcp", http_client=http) if transport == "http" else process
            async with Client(target, mode=mode) as client:
                await converse(client, stemma)

    asyncio.run(connect())


def test_notes_need_no_set_up(tmp_path: Path) -> None:
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "garden.md").write_text("Plant the quince in March.")
    process = StdioServerParameters(command=BINARY, args=["mcp", str(notes)], env=environment(tmp_path / "data"))

    async def connect() -> None:
        async with Client(process) as first, Client(process) as second:
            await call(first, "remember", text="The quince is a gift.")
            found = json.dumps(await call(second, "recall", query="quince"))
            assert "in March" in found and "a gift" in found

    asyncio.run(connect())
