"""The handles: a server, a reader on it, and that reader within a run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self, Unpack

import httpx

from stemma import models
from stemma._operations import Administration, Reading, Writing
from stemma._transport import Awaiting, Blocking, Key, Query, Request, settings

USUAL_TIMEOUT_SECONDS = 60


def _parties(asker: str | None, agent: str | None, room: str | Sequence[str]) -> Query:
    return {"asker": asker, "agent": agent, "room": [room] if isinstance(room, str) else list(room)}


class Run(Writing, Blocking):
    """A reader within a run."""

    def __init__(self, reader: Reader, id: str) -> None:
        super().__init__(reader._http, reader._key, {**reader._bound, "run": id})
        self.id = id


class AsyncRun(Writing, Awaiting):
    """A reader within a run."""

    def __init__(self, reader: AsyncReader, id: str) -> None:
        super().__init__(reader._http, reader._key, {**reader._bound, "run": id})
        self.id = id


class Reader(Reading, Blocking):
    """Gets only what all of its parties may see. To write, it enters a run."""

    def start_run(self, **run: Unpack[models.NewRun]) -> Run:
        """Creates a run for this reader. Doing so again on the same terms is harmless."""
        self._send(Request("POST", "/v1/runs", run))
        return self.run(run["id"])

    def run(self, id: str) -> Run:
        """A run that exists."""
        return Run(self, id)


class AsyncReader(Reading, Awaiting):
    """Gets only what all of its parties may see. To write, it enters a run."""

    async def start_run(self, **run: Unpack[models.NewRun]) -> AsyncRun:
        """Creates a run for this reader. Doing so again on the same terms is harmless."""
        await self._send(Request("POST", "/v1/runs", run))
        return self.run(run["id"])

    def run(self, id: str) -> AsyncRun:
        """A run that exists."""
        return AsyncRun(self, id)


class Stemma(Administration, Blocking):
    """A server. `url` and `key` default to STEMMA_SERVER and STEMMA_KEY; a callable `key` is asked at each request."""

    def __init__(self, url: str | None = None, key: Key | None = None, timeout: float = USUAL_TIMEOUT_SECONDS) -> None:
        url, key = settings(url, key)
        super().__init__(httpx.Client(base_url=url, timeout=timeout), key, {})

    def reader(self, asker: str | None = None, *, agent: str | None = None, room: str | Sequence[str] = ()) -> Reader:
        """Everyone who will see the answers. A user's own key need not name the asker."""
        return Reader(self._http, self._key, _parties(asker, agent, room))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncStemma(Administration, Awaiting):
    """As `Stemma`, with operations to await."""

    def __init__(self, url: str | None = None, key: Key | None = None, timeout: float = USUAL_TIMEOUT_SECONDS) -> None:
        url, key = settings(url, key)
        super().__init__(httpx.AsyncClient(base_url=url, timeout=timeout), key, {})

    def reader(
        self, asker: str | None = None, *, agent: str | None = None, room: str | Sequence[str] = ()
    ) -> AsyncReader:
        """Everyone who will see the answers. A user's own key need not name the asker."""
        return AsyncReader(self._http, self._key, _parties(asker, agent, room))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
