"""Every person and company in these checks is fictional."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from server import ROOT_KEY, Server, serving
from stemma import Stemma


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Server]:
    with serving(tmp_path / "data") as server:
        yield server


@pytest.fixture
def stemma(server: Server) -> Iterator[Stemma]:
    """The root key, on a store with a plan that Bo may read too and a price that he may not."""
    with Stemma(server.url, ROOT_KEY) as stemma:
        stemma.put_principals([{"id": "user:ana"}, {"id": "user:bo"}, {"id": "agent:helper"}])
        at, closed = "2026-03-02T09:00:00Z", ["user:ana", "agent:helper"]
        plan, price = "Order pumps.\n\nHire a fitter.", "Acme raises its zirconium price."
        stemma.put_sources(
            [
                {"id": "wiki/plan", "kind": "document", "text": plan, "readers": ["everyone"], "occurred_at": at},
                {"id": "wiki/price", "kind": "document", "text": price, "readers": closed, "occurred_at": at},
            ]
        )
        suppliers = [
            {"type": "supplier", "fields": {"code": "acme", "name": "Acme", "lead_days": 14}, "source": "wiki/plan"},
            {
                "type": "supplier",
                "fields": {"code": "zirco", "name": 'Z, "Co"', "lead_days": 30},
                "source": "wiki/price",
            },
        ]
        stemma.reader("user:ana").request("POST", "/v1/entities", {"entities": suppliers})
        stemma.request("POST", "/v1/consolidate")
        yield stemma
