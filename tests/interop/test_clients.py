"""rdflib and the official OpenLineage client, against the binary that $STEMMA names."""

import json
import os
import subprocess
import time
import urllib.request
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import schema_dataset
from openlineage.client.transport.http import HttpConfig, HttpTransport
from rdflib import PROV, Graph, Namespace, URIRef
from rdflib.compare import isomorphic
from rdflib.plugins.stores.sparqlstore import SPARQLStore

ROOT_KEY = "a-root-key-for-tests-only"
ST = Namespace("urn:stemma:ns#")
WORDS = 'Acme ships "fast" <b>in</b> 14 days\\, 交货期两周。'
AT = "2026-03-02T09:00:00+08:00"


class Server:
    def __init__(self, url: str) -> None:
        self.url = url

    def read(self, route: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + route, data, {"authorization": f"Bearer {ROOT_KEY}"})
        with urllib.request.urlopen(request) as response:
            return bytes(response.read())

    def call(self, route: str, body: object = None) -> Any:
        return json.loads(self.read(route, body))

    def key(self, principal: str, scope: str) -> str:
        return str(self.call("/v1/keys", {"principal": principal, "scopes": [scope]})["key"])


@pytest.fixture
def server(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Server]:
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STEMMA_")}
    environment |= {"STEMMA_ROOT_KEY": ROOT_KEY, "STEMMA_EMBEDDINGS": "off"}
    command = [os.environ["STEMMA"], "serve", "--listen", "127.0.0.1:0", "--data", str(tmp_path)]
    with subprocess.Popen(command, env=environment) as process:
        try:
            while not (doorbell := tmp_path / "server.json").exists():
                assert process.poll() is None, "the server did not start"
                time.sleep(0.02)
            server = Server(json.loads(doorbell.read_text())["url"])
            server.call("/v1/principals", {"principals": [{"id": "user:ana"}, {"id": "agent:etl"}]})
            memo = {"id": "memo 1", "text": WORDS, "readers": ["user:ana"], "occurred_at": AT}
            server.call("/v1/sources", {"sources": [memo | {"tethered_to": ["dataset:dw/mart"]}]})
            server.call("/v1/consolidate", {})
            yield server
        finally:
            process.kill()


@pytest.mark.parametrize("results", ["xml", "json"])
@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_rdflib_queries_the_endpoint(server: Server, method: Literal["GET", "POST", "POST_FORM"], results: str) -> None:
    headers = {"Authorization": f"Bearer {server.key('user:ana', 'read')}"}
    graph = Graph(SPARQLStore(server.url + "/v1/sparql", returnFormat=results, method=method, headers=headers))
    (passage,) = graph.query("SELECT ?text ?at { ?p a st:Passage ; st:text ?text ; st:occurredAt ?at }").bindings
    assert [str(value) for _, value in sorted(passage.items())] == ["2026-03-02T01:00:00+00:00", WORDS]
    assert graph.query("ASK { ?p a st:Passage ; prov:wasDerivedFrom+ source:memo%201 }").askAnswer
    assert list(graph.subjects(PROV.wasDerivedFrom, URIRef("urn:stemma:source:memo%201")))


def test_rdflib_reads_the_same_graph_from_each_export(server: Server) -> None:
    turtle, jsonld, ntriples = (
        Graph().parse(data=server.read(f"/v1/rdf?asker=user:ana&format={ours}"), format=theirs)
        for ours, theirs in [("turtle", "turtle"), ("jsonld", "json-ld"), ("ntriples", "nt")]
    )
    assert WORDS in map(str, turtle.objects(None, ST.text))
    assert isomorphic(turtle, jsonld) and isomorphic(turtle, ntriples)


def test_the_openlineage_client_posts_a_run(server: Server) -> None:
    auth = {"type": "api_key", "apiKey": server.key("agent:etl", "ingest")}
    config = HttpConfig.from_dict({"url": server.url, "endpoint": "api/v1/lineage?readers=everyone", "auth": auth})
    columns = schema_dataset.SchemaDatasetFacet(fields=[schema_dataset.SchemaDatasetFacetFields("days", "INT")])
    run, job = Run(runId=str(uuid.uuid4())), Job("nightly", "publish")
    inputs, outputs = [InputDataset("dw", "raw")], [OutputDataset("dw", "mart", facets={"schema": columns})]
    client = OpenLineageClient(transport=HttpTransport(config))
    client.emit(RunEvent(eventType=RunState.START, eventTime=AT, run=run, job=job, inputs=inputs, outputs=outputs))
    client.emit(RunEvent(eventType=RunState.COMPLETE, eventTime=AT, run=run, job=job))

    nodes = server.call("/v1/lineage?source=memo%201&direction=up&asker=user:ana")["nodes"]
    assert [node["id"] for node in nodes[1:]] == ["dataset:dw/mart", "job:nightly/publish", "dataset:dw/raw"]
    assert "days INT" in server.call("/v1/sources/dataset:dw%2Fmart?asker=user:ana")["text"]
