"""Requests as values, so that each operation is written once for both the blocking and the async client."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload
from urllib.parse import quote

import httpx

P = ParamSpec("P")
T = TypeVar("T")

Key = str | Callable[[], str]
Query = Mapping[str, Any]

USUAL_URL = "http://127.0.0.1:7370"


class StemmaError(Exception):
    """The server refused a request. A 404 means absent or hidden, indistinguishably."""

    def __init__(self, status: int, detail: str, current: Any = None) -> None:
        super().__init__(status, detail, current)
        self.status = status
        self.detail = detail
        self.current = current
        """For a stale write or a clash, what is there now."""

    def __str__(self) -> str:
        return f"{self.status}: {self.detail}"


def path(template: str, *ids: str) -> str:
    return template.format(*(quote(id, safe="") for id in ids))


@dataclass(frozen=True)
class Request(Generic[T]):
    method: str
    path: str
    body: object = None
    query: Query = field(default_factory=dict)
    part: str | None = None
    """The field of the answer that is the result."""

    def result(self, response: httpx.Response) -> T:
        is_json = "json" in response.headers.get("content-type", "")
        answer: Any = response.json() if is_json else response.text or None
        if not response.is_success:
            problem = answer if isinstance(answer, dict) else {}
            raise StemmaError(
                response.status_code, problem.get("detail", response.reason_phrase), problem.get("current")
            )
        result: T = answer[self.part] if self.part else answer
        return result


Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class Channel(Generic[Http]):
    """A server, a key, and the query parameters that every request carries."""

    def __init__(self, http: Http, key: Key, bound: Query) -> None:
        self._http: Http = http
        self._key = key
        self._bound = bound

    def _build(self, request: Request[Any]) -> httpx.Request:
        if overridden := self._bound.keys() & request.query.keys():
            raise ValueError(f"this handle fixes {', '.join(sorted(overridden))}; make another handle")
        if not request.path.startswith("/") or "?" in request.path:
            raise ValueError("a path starts with `/`, and its parameters go in `query`")
        query = {name: value for name, value in {**request.query, **self._bound}.items() if value is not None}
        headers = {"authorization": f"Bearer {self._key() if callable(self._key) else self._key}"}
        return self._http.build_request(request.method, request.path, params=query, json=request.body, headers=headers)


def settings(url: str | None, key: Key | None) -> tuple[str, Key]:
    # An empty key is a mistake, and must not fall back to one that may see more.
    key = os.environ.get("STEMMA_KEY") if key is None else key
    if not key:
        raise ValueError("pass a key, or set STEMMA_KEY")
    return url or os.environ.get("STEMMA_SERVER", USUAL_URL), key


class Blocking(Channel[httpx.Client]):
    def _send(self, request: Request[T]) -> T:
        return request.result(self._http.send(self._build(request)))


class Awaiting(Channel[httpx.AsyncClient]):
    async def _send(self, request: Request[T]) -> T:
        return request.result(await self._http.send(self._build(request)))


class operation(Generic[P, T]):
    """Makes a method that describes a request into one that sends it: at once, or when it is awaited."""

    def __init__(self, describe: Callable[Concatenate[Any, P], Request[T]]) -> None:
        self._describe = describe

    @overload
    def __get__(self, channel: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, channel: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, channel: Any, owner: type) -> Callable[..., Any]:
        if channel is None:
            return self._describe
        describe = self._describe.__get__(channel)

        def send(*args: Any, **kwargs: Any) -> Any:
            return channel._send(describe(*args, **kwargs))

        async def send_later(*args: Any, **kwargs: Any) -> Any:
            return await send(*args, **kwargs)

        return functools.wraps(describe)(send_later if isinstance(channel, Awaiting) else send)
