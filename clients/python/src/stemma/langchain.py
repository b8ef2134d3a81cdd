"""Middleware for LangChain's `create_agent`, which runs on LangGraph. Needs the extra `langchain`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.runtime import Runtime

from stemma import AsyncRun, Run, StemmaError, models

# Every server takes a query of this length. A long message mostly ends with its question.
MOST_QUERY_CHARACTERS = 8192


def _question(request: ModelRequest[Any]) -> str | None:
    asked = (message.text for message in reversed(request.messages) if isinstance(message, HumanMessage))
    return next((text[-MOST_QUERY_CHARACTERS:] for text in asked if text.strip()), None)


def _briefed(request: ModelRequest[Any], manifest: models.Manifest) -> ModelRequest[Any]:
    """The request is not part of the graph's state, so no checkpoint keeps the manifest past a revocation."""
    own = request.system_message or SystemMessage("")
    content: str | list[str | dict[Any, Any]]
    if isinstance(own.content, str):
        content = f"{own.content}\n\n{manifest['prompt']}".lstrip()
    else:
        content = [*own.content, {"type": "text", "text": manifest["prompt"]}]
    return request.override(system_message=own.model_copy(update={"content": content}))


def _replies(response: ModelResponse[Any]) -> list[dict[str, str]]:
    """What the model said to the people, as opposed to its calls of tools."""
    said = (message for message in response.result if isinstance(message, AIMessage) and not message.tool_calls)
    return [{"text": message.text} for message in said if message.text.strip()]


def _check(answer: models.EventAnswer) -> None:
    if answer["decision"] != "allow":
        raise StemmaError(403, f"the reply was not recorded: {answer['reason']}")


class StemmaMiddleware(AgentMiddleware[Any, Any, Any]):
    """Adds a fresh manifest to the system message of each model call, and records the reply in the run.

    `run` is a run with an agent. A graph that serves several people passes a function that picks the run from its
    runtime's context.
    """

    def __init__(
        self, run: Run | AsyncRun | Callable[[Runtime[Any]], Run | AsyncRun], *, max_tokens: int | None = None
    ) -> None:
        super().__init__()
        self._run = run
        self._max_tokens = max_tokens

    def _run_of(self, request: ModelRequest[Any]) -> Run | AsyncRun:
        return self._run(request.runtime) if callable(self._run) else self._run

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        run = self._run_of(request)
        if isinstance(run, AsyncRun):
            raise TypeError("a run of AsyncStemma needs `ainvoke` or `astream`")
        response = handler(_briefed(request, run.context(_question(request), max_tokens=self._max_tokens)))
        for reply in _replies(response):
            _check(run.report("REPLY_POSTED", reply))
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        run = self._run_of(request)

        async def call(operation: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            if isinstance(run, AsyncRun):
                return await operation(*args, **kwargs)
            return await asyncio.to_thread(operation, *args, **kwargs)

        manifest = await call(run.context, _question(request), max_tokens=self._max_tokens)
        response = await handler(_briefed(request, manifest))
        for reply in _replies(response):
            _check(await call(run.report, "REPLY_POSTED", reply))
        return response
