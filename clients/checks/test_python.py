"""The Python package's handles and middleware."""

import asyncio
from typing import Any

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from server import ROOT_KEY, Server
from stemma import AsyncStemma, Stemma, StemmaError
from stemma.langchain import StemmaMiddleware


def test_a_handle_cannot_be_widened_by_accident(stemma: Stemma) -> None:
    room = stemma.set_roster("desk", ["user:ana", "user:bo"])["group"]
    reader = stemma.reader("user:ana", room=room)
    with pytest.raises(StemmaError, match="404: no source"):
        reader.source("wiki/price")
    with pytest.raises(ValueError, match="fixes room"):
        reader.request("GET", "/v1/sources", query={"room": []})
    with pytest.raises(ValueError, match="go in `query`"):
        reader.request("GET", "/v1/sources?asker=user:ana")
    assert stemma.reader("user:ana").recall("zirconium", collections=[]) == []


def test_an_async_run_writes_merges_and_asks(server: Server, stemma: Stemma) -> None:
    async def work() -> None:
        async with AsyncStemma(server.url, lambda: ROOT_KEY) as client:
            reader = client.reader("user:ana", agent="agent:helper")
            run = await reader.start_run(id="tidy", goal="Tidy up", forbidden_actions=["deploy"])
            [found, *_] = await run.recall("zirconium")
            fact = await run.remember("Zirconium gets dearer.", cites=[found["id"]])
            assert fact["status"] == "stated" and (await run.why(fact["id"]))["total"] > 0
            await run.write_entities([{"type": "project", "fields": {"code": "a b?c"}, "source": "wiki/plan"}])
            assert (await run.entity("project:a b?c"))["type"] == "project"

            await run.write_back("wiki/plan", "Order valves.\n\nHire a fitter.", base_version=1)
            with pytest.raises(StemmaError) as refusal:
                await run.write_back("wiki/plan", "Order hoses.\n\nHire a fitter.", base_version=1)
            assert refusal.value.current["clashes"] == [{"yours": "Order hoses.", "current": "Order valves."}]
            answer = await run.report("ACTION_REQUESTED", {"action": "deploy"})
            assert answer["decision"] == "require_override_approval"

    asyncio.run(work())


class Listener(SimpleChatModel):
    heard: list[str]

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        self.heard.append(messages[0].text)
        return "Expect a surcharge."


@pytest.mark.parametrize("style", ["blocking", "async", "mixed"])
def test_the_manifest_is_fresh_and_in_no_checkpoint(server: Server, stemma: Stemma, style: str) -> None:
    model, saver = Listener(heard=[]), InMemorySaver()
    config: Any = {"configurable": {"thread_id": "1"}}
    blocking = stemma.reader("user:ana", agent="agent:helper").start_run(id="chat", goal="Buy well")

    async def ask() -> None:
        async with AsyncStemma(server.url, ROOT_KEY) as client:
            run = client.reader("user:ana", agent="agent:helper").run("chat") if style == "async" else blocking
            agent = create_agent(
                model, system_prompt="Be brief.", middleware=[StemmaMiddleware(run)], checkpointer=saver
            )
            question: Any = {"messages": [HumanMessage("What about the price at Acme?")]}
            agent.invoke(question, config) if style == "blocking" else await agent.ainvoke(question, config)

    asyncio.run(ask())
    assert model.heard[0].startswith("Be brief.") and "zirconium" in model.heard[0]
    saved = repr(list(saver.list(config)))
    assert "surcharge" in saved and "zirconium" not in saved
    ana = stemma.reader("user:ana")
    assert "wiki/price" in ana.recall("surcharge")[0]["sources"] and stemma.reader("user:bo").recall("surcharge") == []

    stemma.revoke(["wiki/price"], "sent in error")
    asyncio.run(ask())
    assert "zirconium" not in model.heard[1] and ana.recall("surcharge") == []
