"""What each kind of handle can do."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from typing import Any

from stemma import models
from stemma._transport import Query, Request, operation, path


class AnyRoute:
    @operation
    def request(self, method: str, path: str, body: object = None, query: Query | None = None) -> Request[Any]:
        """Calls any route of the HTTP API, with this handle's reader and run."""
        return Request(method, path, body, query or {})


class Administration(AnyRoute):
    @operation
    def put_principals(self, principals: list[models.NewPrincipal]) -> Request[list[models.NewPrincipal]]:
        """Creates or updates users, agents and groups. Needs the scope `admin`."""
        return Request("POST", "/v1/principals", models.PrincipalBatch(principals=principals), part="principals")

    @operation
    def put_sources(self, sources: list[models.NewSource]) -> Request[list[models.SourceOutcome]]:
        """Creates or edits sources, all or none."""
        return Request("POST", "/v1/sources", models.SourceBatch(sources=sources), part="sources")

    @operation
    def set_roster(self, room: str, members: list[str]) -> Request[models.Roster]:
        """Says who is in a room. Needs the scope `roster`."""
        return Request("POST", path("/v1/rooms/{}", room), models.RosterEdit(members=members))

    @operation
    def revoke(self, sources: list[str], reason: str) -> Request[models.Impact]:
        """Hides sources, and all that rests on them, from the next read. Needs the scope `admin`."""
        return Request("POST", "/v1/revocations", models.Withdrawal(sources=sources, reason=reason))


class Reading(AnyRoute):
    @operation
    def recall(
        self,
        query: str,
        *,
        limit: int | None = None,
        kinds: list[models.MemoryKind] | None = None,
        collections: list[str] | None = None,
        entities: list[str] | None = None,
        include_archived: bool = False,
        as_of: str | None = None,
        effort: models.Effort = "fast",
    ) -> Request[list[models.Recalled]]:
        """The memories that best answer `query`. An empty filter list matches nothing."""
        search = models.Search(
            query=query,
            limit=limit,
            kinds=kinds,
            collections=collections,
            entities=entities,
            include_archived=include_archived,
            as_of=as_of,
            effort=effort,
        )
        return Request("POST", "/v1/recall", search, part="memories")

    @operation
    def context(self, query: str | None = None, *, max_tokens: int | None = None) -> Request[models.Manifest]:
        """What is valid now, with a `prompt` for a model. In a run, `query` defaults to its goal."""
        return Request("POST", "/v1/manifests", models.NewManifest(query=query, max_tokens=max_tokens))

    @operation
    def entity(self, id: str, *, as_of: str | None = None) -> Request[models.Entity]:
        return Request("GET", path("/v1/entities/{}", id), query={"as_of": as_of})

    @operation
    def source(self, id: str) -> Request[models.SourceDetail]:
        return Request("GET", path("/v1/sources/{}", id))

    @operation
    def why(self, memory: str) -> Request[models.Lineage]:
        """All that a memory rests on."""
        return Request("GET", "/v1/lineage", query={"memory": memory})


class Writing(Reading):
    """Whatever is written here rests on all that the run was given, and is for the run's audience."""

    id: str

    @operation
    def remember(
        self, text: str, *, cites: list[str] | None = None, supersedes: list[str] | None = None
    ) -> Request[models.Memory]:
        """Writes a fact. An agent's is a guess unless it `cites` a memory that is not."""
        inputs = models.DerivedFrom(memories=cites or [])
        return Request(
            "POST", "/v1/facts", models.FactRequest(text=text, derived_from=inputs, supersedes=supersedes or [])
        )

    @operation
    def write_entities(self, entities: list[models.EntityWrite]) -> Request[list[models.EntityWritten]]:
        return Request("POST", "/v1/entities", models.EntityBatch(entities=entities), part="entities")

    @operation
    def write_back(self, id: str, text: str, *, base_version: int) -> Request[models.MergedDocument]:
        """Merges an edited document. A clash raises a 409 whose `current` has the details."""
        return Request(
            "POST", path("/v1/sources/{}/edits", id), models.DocumentEdit(text=text, base_version=base_version)
        )

    @operation
    def report(
        self, type: str, payload: Mapping[str, Any] | None = None, *, event_id: str | None = None
    ) -> Request[models.EventAnswer]:
        """Reports an event, such as `ACTION_REQUESTED`. A refusal is an answer: look at its `decision`."""
        event = models.NewEvent(event_id=event_id or uuid.uuid4().hex, type=type, payload=dict(payload or {}))
        return Request("POST", path("/v1/runs/{}/events", self.id), event)
