"""A LangGraph agent with a memory. The model is scripted, and the people and companies are fictional.

Run it against a scratch server, with STEMMA_SERVER and STEMMA_KEY (its root key) set.
"""

import uuid
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from stemma import Run, Stemma
from stemma.langchain import StemmaMiddleware


class ScriptedModel(SimpleChatModel):
    """Stands in for a real model: it answers from its system message alone."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        return "In two weeks." if "14 days" in messages[0].text else "I do not know."


@dataclass
class Conversation:
    run: Run


def main() -> None:
    stemma, name = Stemma(), uuid.uuid4().hex
    stemma.put_principals([{"id": "user:mei"}, {"id": "agent:buyer"}])
    mail = f"mail/{name}"
    text = "Borealis delivers valves in 14 days."
    stemma.put_sources([{"id": mail, "text": text, "readers": ["everyone"], "occurred_at": "2026-03-02T09:00:00Z"}])

    agent = create_agent(
        ScriptedModel(),
        system_prompt="You help with purchasing.",
        middleware=[StemmaMiddleware(lambda runtime: runtime.context.run)],
        context_schema=Conversation,
        checkpointer=InMemorySaver(),
    )
    run = stemma.reader("user:mei", agent="agent:buyer").start_run(id=f"chat-{name}", goal="Order valves")

    def ask(question: str) -> None:
        config: Any = {"configurable": {"thread_id": run.id}}
        state = agent.invoke({"messages": [HumanMessage(question)]}, config, context=Conversation(run))
        print(state["messages"][-1].text)

    ask("When does Borealis deliver valves?")  # In two weeks.
    stemma.revoke([mail], reason="sent in error")
    ask("When does Borealis deliver valves?")  # I do not know.


if __name__ == "__main__":
    main()
