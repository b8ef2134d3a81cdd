"""Requests that succeed on the demo's fictional organization, once `stage` has added to it."""

from dataclasses import dataclass, field
from typing import Any

import requests

from server import ROOT_KEY

INES, TOMAS, QUILL, LEGAL = "user:ines", "user:tomas", "agent:quill", "agent:legal"
AT, RUN, MARK = "2026-03-20T09:00:00Z", "audit", "0" * 32
CHAT, HANDBOOK, SUPPLIER = "chat:purchasing/2", "drive:handbook/purchasing", "supplier:tidewell"
AS_QUILL = {"agent": QUILL}
SOURCE = {"id": "memo", "text": "Tidewell shipped on Monday.", "readers": ["everyone"], "occurred_at": AT}
FIELDS = {"code": {"type": "text"}, "price": {"type": "decimal", "mirror": True}, "due": {"type": "date"}}
TYPE = {"key": ["code"], "fields": FIELDS}
APP = {"agent": QUILL, "owner": INES, "code": "sha256:00ff", "runs_as": "caller", "callers": ["everyone"]}
RULE = {"name": "tone", "kind": "rule", "text": "Answer in plain words."}
START = {"origin": {"place": MARK, "inode": None, "folder": True}, "readers": ["everyone"]}
JOB_EVENT = {
    "eventType": "COMPLETE",
    "eventTime": AT,
    "job": {"namespace": "etl", "name": "load", "facets": {"sql": {"query": "SELECT 1"}}},
    "inputs": [{"namespace": "dw", "name": "raw"}],
    "outputs": [{"namespace": "dw", "name": "mart"}],
}
BY_AGENT = {
    "STEP_STARTED": {"step": "compare", "text": "Compare the offers.", "replan": True},
    "ACTION_REQUESTED": {"action": "deploy", "arguments": {"to": "line 2"}},
    "USAGE_REPORTED": {"credits": 1.5, "model_calls": 2},
    "HYPOTHESIS_RAISED": {"text": "The port is closed."},
    "ARTIFACT_CREATED": {"name": "memo", "type": "memo", "hash": "00ff", "text": "A memo."},
    "APPROVAL_REQUESTED": {"artifact": "00ff"},
    "FIELD_CHANGE_REQUESTED": {"entity": "part:p1", "field": "price", "value": "9.90"},
    "CONSULTATION_REQUESTED": {"agent": LEGAL, "text": "May we cancel?"},
    "REPLY_POSTED": {"text": "The offers are close."},
}
BY_OWNER = {
    "CONTEXT_ADDED": {"text": "Keep Orrery out of it."},
    "CONSTRAINT_CHANGED": {"add": ["No air freight"], "remove": []},
    "CONTRACT_CHANGED": {"goal": "Audit Tidewell", "budgets": {"credits": 50}},
    "CHANGE_PROPOSED": {"message": "CONTEXT_ADDED", "change": {"constraints": {"add": ["Keep Orrery out"]}}},
    "PARTICIPANT_CHANGED": {"set": {TOMAS: "contributor"}},
    "ROOM_CHANGED": {"add": ["user:mei"]},
    "HYPOTHESIS_SETTLED": {"hypothesis": "HYPOTHESIS_RAISED", "verdict": "confirm"},
    "APPROVAL_GRANTED": {"decision": "FIELD_CHANGE_REQUESTED"},
}


@dataclass
class Sample:
    body: Any = None
    path: dict[str, Any] = field(default_factory=dict)
    query: dict[str, Any] = field(default_factory=dict)
    key: str = ROOT_KEY


def on(identifier: str, body: Any = None, **query: Any) -> Sample:
    return Sample(body, {"id": identifier}, query)


def asking(**query: Any) -> Sample:
    return Sample(query=query)


def events(prefix: str) -> list[Sample]:
    by_each = [(AS_QUILL, BY_AGENT), ({}, BY_OWNER)]
    return [
        on(RUN, {"event_id": prefix + kind, "type": kind, "payload": payload}, **reader)
        for reader, payloads in by_each
        for kind, payload in payloads.items()
    ]


def stage(url: str) -> dict[str, list[Sample]]:
    """Adds one of everything that an operation can name, and returns the samples by operation.

    Ines asks unless a sample says otherwise. An operation that needs nothing more has no entry.
    """

    def call(method: str, route: str, body: Any = None, **query: Any) -> Any:
        headers = {"Authorization": f"Bearer {ROOT_KEY}"}
        response = requests.request(method, url + route, json=body, params=query, headers=headers, timeout=60)
        assert response.ok, f"{route}: {response.text}"
        return response.json() if response.content else None

    people = [{"id": INES, "roles": ["verifier", "releaser", "steward"]}, {"id": LEGAL, "roles": ["releaser"]}]
    people.append({"id": QUILL, "roles": ["releaser"]})
    call("POST", "/v1/principals", {"principals": people})
    call("POST", "/v1/types", {"types": {"part": TYPE, "unused": TYPE}})
    call("POST", "/v1/sources", {"sources": [SOURCE, SOURCE | {"id": "draft"}]})
    part = {"type": "part", "source": "memo", "fields": {"code": "p1", "price": "12.50", "due": "2026-04-01"}}
    call("POST", "/v1/entities", {"entities": [part]}, asker=INES)
    contract = {"id": RUN, "goal": "Audit", "consultants": [LEGAL], "gates": {"patch": ["dba"]}, "scopes": ["erp"]}
    call("POST", "/v1/runs", contract, asker=INES, **AS_QUILL)
    for event in events(""):
        call("POST", f"/v1/runs/{RUN}/events", event.body, asker=INES, **event.query)
    consultation = call("GET", "/v1/runs", asker=LEGAL)["runs"][0]["id"]
    fact = {"text": "Tidewell ships on Mondays.", "derived_from": {"sources": ["memo"]}, "occurred_at": AT}
    memory = call("POST", "/v1/facts", fact, asker=INES)["id"]
    in_run = call("POST", "/v1/facts", fact, asker=INES, run=RUN, **AS_QUILL)["id"]
    question = {"query": "Why was Tidewell late last March?", "max_tokens": 900}
    manifest = call("POST", "/v1/manifests", question, asker=INES, run=RUN, **AS_QUILL)["id"]
    app = call("PUT", "/v1/apps/digest", APP, asker=TOMAS)["proposed"]["hash"]
    call("POST", "/v1/apps/digest/approvals", {"hash": app}, asker=INES)
    next_app = call("PUT", "/v1/apps/digest", APP | {"code": "sha256:0100"}, asker=TOMAS)["proposed"]["hash"]
    profile = RULE | {"name": "profile", "kind": "profile", "description": "Helps buyers."}
    approval = {"choice": "approve", "hash": call("POST", f"/v1/instructions/{QUILL}", profile, asker=TOMAS)["hash"]}
    call("POST", f"/v1/instructions/{QUILL}/profile", approval, asker=INES)
    rule = call("POST", f"/v1/instructions/{QUILL}", RULE, asker=TOMAS)["hash"]
    grant = {"principal": INES, "scopes": ["read"], "name": "laptop", "expires_at": "2099-01-01T00:00:00Z"}
    key = call("POST", "/v1/keys", grant)
    revocation = call("POST", "/v1/revocations", {"sources": ["draft"]})["id"]
    call("PUT", "/v1/holds/case", {"collection": "legal", "reason": "a dispute"})
    call("POST", "/v1/rooms/ops", {"members": [INES]})
    call("POST", f"/v1/imports/{MARK}/start", START)
    call("POST", "/v1/consolidate", {})
    dispute = call("GET", "/v1/review", asker=INES, kind="dispute")["items"][0]

    selection = {"sources": [CHAT], "reason": "a request", "dry_run": False}
    listing = asking(type="supplier", where=["lead_days>14"], sort="-lead_days")
    roots = [asking(source=CHAT), asking(memory=memory), asking(manifest=manifest)]
    sparql = "SELECT * { ?s ?p ?o } LIMIT 3"
    table = {"name": "parts", "type": "part", "fields": ["code", "due"], "rows": [["p2", "2026-05-01"]]}
    unit = {"key": MARK, "items": [{"put": {"source": SOURCE | {"id": "file:a"}}}, {"delete": {"id": "b", "at": AT}}]}
    package = {"oauth_reference": "reference", "url": "https://stemma.example", "version": "1.0.0"}
    by_names = {
        "post_openlineage_event": [Sample(JOB_EVENT, query={"readers": ["everyone"]})],
        "post_openlineage_batch": [Sample([JOB_EVENT], query={"readers": ["everyone"]})],
        "register_app": [on("other", APP)],
        "withdraw_app": [on("digest")],
        "approve_app": [on("digest", {"hash": next_app})],
        "call_app": [on("digest", {"hash": app, "operation": "recall", "ttl_seconds": 60}, **AS_QUILL)],
        "get_exposure": [asking(source=CHAT), asking(revocation=revocation)],
        "get_lineage audit_lineage": roots,
        "get_receipt get_manifest": [on(manifest)],
        "get_source get_source_history why_hidden delete_source": [on(CHAT)],
        "explain_statement": [asking(said="The offers are close."), asking(id=in_run)],
        "reapply_withdrawn": [Sample(call("GET", "/v1/backup/withdrawals"))],
        "console_link": [Sample(key=key["key"])],
        "put_model_policy": [Sample({"collections": ["purchasing"], "daily_tokens": 1000})],
        "copilot_package": [Sample(package, {"name": "quill"})],
        "copilot_records copilot_search": [Sample(None, {"name": "quill"}, {"query": "Tidewell"})],
        "list_entities export_table": [listing],
        "write_entities": [Sample({"entities": [part | {"source": CHAT, "valid_from": AT}]})],
        "get_entity list_neighbours get_timeline": [on(SUPPLIER)],
        "diff_entity": [on(SUPPLIER, **{"from": "2026-01-01T00:00:00Z"})],
        "erase revoke": [Sample(selection), Sample({"collection": "suzhou"}), Sample({"author": TOMAS})],
        "write_fact": [Sample(fact | {"supersedes": [memory]})],
        "write_verdict": [on(memory, {"verdict": "confirm", "derived_from": {"sources": [CHAT]}})],
        "read_file": [asking(path="tables/supplier.csv"), asking(path="entities/supplier/tidewell.md")],
        "place_hold": [on("other", {"sources": [CHAT], "reason": "a dispute"})],
        "release_hold": [on("case")],
        "start_import": [on(MARK, START)],
        "apply_import_batch": [on(MARK, {"units": [unit]})],
        "finish_import": [on(MARK, {"complete": {"gone": [MARK], "horizons": {"ops": AT}}, "failures": 1})],
        "list_import_units": [on(MARK)],
        "propose_instruction": [Sample(RULE, {"of": QUILL}), Sample(profile, {"of": QUILL})],
        "choose_instruction": [Sample({"choice": "approve", "hash": rule}, {"of": QUILL, "name": "tone"})],
        "issue_key": [Sample(grant)],
        "revoke_key": [on(key["id"])],
        "create_manifest": [Sample(question | {"now": AT}), Sample(question | {"run": RUN}, query=AS_QUILL)],
        "get_memory": [on(memory)],
        "merge_entities": [Sample({"entity": "supplier:orrery", "into": SUPPLIER, "source": CHAT, "valid_from": AT})],
        "get_person_data get_principal": [on(TOMAS)],
        "erase_person": [on(TOMAS, {"names": ["Tomas"], "reason": "a request"})],
        "offboard": [on(TOMAS, {"transfer_to": INES})],
        "put_principals": [Sample({"principals": [{"id": "group:new", "name": "New", "members": [TOMAS]}]})],
        "export_rdf": [asking(format=syntax) for syntax in ["turtle", "ntriples", "jsonld"]],
        "recall": [Sample({"query": question["query"], "limit": 5, "now": AT, "explain": True})],
        "redact": [Sample({"memories": [memory], "reason": "a request"})],
        "create_release": [
            Sample({"id": "r", "text": "Late.", "readers": [TOMAS], "derived_from": {"sources": [CHAT]}})
        ],
        "set_retention": [Sample({"collections": {"suzhou": 30}, "receipts": 30})],
        "resolve_review": [on(dispute["id"], {"action": "confirm", "memory": dispute["memories"][0]["id"]})],
        "lift": [on(revocation)],
        "get_roster": [on("ops")],
        "edit_roster": [on("ops", {"add": [TOMAS], "remove": [INES]})],
        "create_run": [Sample(contract | {"id": "other", "budgets": {"credits": 5}}, query=AS_QUILL)],
        "get_run get_cards list_contracts list_run_events list_run_manifests get_run_as_openlineage": [on(RUN)],
        "get_artifact": [Sample(None, {"id": RUN, "name": "memo"})],
        "get_decision": [Sample(None, {"id": RUN, "decision": "ACTION_REQUESTED"})],
        "confirm_upstream": [Sample({"source": "memo"}, {"id": RUN, "decision": "FIELD_CHANGE_REQUESTED"})],
        "report_event": events("another "),
        "issue_run_key": [on(RUN, {"scopes": ["read"], "ttl_seconds": 60})],
        "answer_consultation": [on(consultation, {"text": "Yes."}, asker=LEGAL, agent=LEGAL)],
        "put_security_policy": [Sample({"constraints": ["No secrets"], "budgets": {"credits": 500}})],
        "put_sources": [Sample({"sources": [SOURCE | {"id": "new", "derived_from": {"sources": [CHAT]}}]})],
        "write_back": [on(HANDBOOK, {"text": "# Purchasing\n\nAsk twice.", "base_version": 1})],
        "get_sparql": [asking(query=sparql)],
        "post_sparql": [Sample(sparql)],
        "get_summary": [asking(entity=SUPPLIER, month="2026-03"), asking(collection="purchasing", month="2026-03")],
        "import_tables": [Sample({"tables": [table | {"readers": ["everyone"], "occurred_at": AT}]})],
        "put_types": [Sample({"types": {"other": TYPE}})],
        "get_type remove_type": [Sample(None, {"name": "unused"})],
        "put_type": [Sample(TYPE, {"name": "part"})],
        "widen": [Sample({"memory": in_run, "readers": ["everyone"]})],
        "consolidate sweep_expired": [Sample({})],
    }
    return {name: samples for names, samples in by_names.items() for name in names.split()}
