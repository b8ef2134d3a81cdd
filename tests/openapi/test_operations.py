"""No request to any operation gets a 500 or a panic, and every answer is as the OpenAPI document says.

A request that is made from the schema alone names nothing that exists, and ends at the first look-up. So most
generated requests are crossed with one that succeeds. STEMMA_TEST_SEED and STEMMA_TEST_THOROUGH vary the run.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import quote

import hypothesis
import pytest
import requests
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from samples import INES, Sample, stage
from server import command, serving

SEED = int(os.environ.get("STEMMA_TEST_SEED", "1"))
EXAMPLES = 100 if "STEMMA_TEST_THOROUGH" in os.environ else 20
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
READ_BACK = ["consolidate", "recall", "list_sources", "list_entities", "get_run", "list_review", "snapshot_files"]
# How often a generated request is sent as it is, and how often each of its parts enters a crossed one.
UNCROSSED, TAKEN = 0.2, 0.25
# Values that parse, and lie where arithmetic overflows. The API's times may have more than four digits of year.
FAR_TIMES = [
    "0000-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59-23:59",
    "+262142-12-31T23:59:59Z",
    "-262143-01-01T00:00:00Z",
]
FAR_NUMBERS = [0, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1]

schemathesis.serializer.alias("application/sparql-query", "text/plain")
schema = schemathesis.openapi.from_dict(json.loads(command("openapi")), config=schemathesis.Config(seed=SEED))


@dataclass
class Trial:
    """One operation's turn on its own copy of the store."""

    url: str
    samples: dict[str, list[Sample]]
    session: requests.Session = field(default_factory=requests.Session)
    random: Random = field(default_factory=lambda: Random(SEED))
    has_begun: bool = False
    writes: bool = False


@pytest.fixture(scope="session")
def store(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, dict[str, list[Sample]]]:
    os.environ["no_proxy"] = "127.0.0.1"
    data = tmp_path_factory.mktemp("sample") / "data"
    command("demo", "--data", data)
    with serving(data) as url:
        return data, stage(url)


@pytest.fixture
def trial(store: tuple[Path, dict[str, list[Sample]]], tmp_path: Path) -> Iterator[Trial]:
    data = shutil.copytree(store[0], tmp_path / "data")
    with serving(data) as url:
        trial = Trial(url, store[1])
        with trial.session:
            yield trial
            if trial.writes:
                read_back(trial)
    # Whatever was stored must open again.
    command("verify", "--data", data)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def crossed(sample: Any, generated: Any, spare: list[Any], random: Random) -> Any:
    """The sample with some generated parts: in their own place, or any value of the same type from elsewhere."""
    if isinstance(sample, dict):
        offered = generated if isinstance(generated, dict) else {}
        added = {name: value for name, value in offered.items() if random.random() < TAKEN}
        return added | {name: crossed(value, offered.get(name), spare, random) for name, value in sample.items()}
    if isinstance(sample, list):
        offered = generated[0] if isinstance(generated, list) and generated else None
        return [crossed(item, offered, spare, random) for item in sample]
    alike = [generated] if generated is not None else [value for value in spare if type(value) is type(sample)]
    return random.choice(alike) if alike and random.random() < TAKEN / 2 else sample


def stretched(value: Any, random: Random) -> Any:
    if isinstance(value, dict):
        return {name: stretched(part, random) for name, part in value.items()}
    if isinstance(value, list):
        return [stretched(part, random) for part in value]
    is_time = isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\dT", value)
    far = FAR_TIMES if is_time else FAR_NUMBERS if type(value) is int else []
    return random.choice(far) if far and random.random() < TAKEN else value


def send(trial: Trial, case: schemathesis.Case, sample: Sample) -> schemathesis.Response:
    headers = {"Authorization": f"Bearer {sample.key}"}
    return case.call_and_validate(trial.url, session=trial.session, headers=headers, checks=CHECKS)


def as_case(operation: schemathesis.APIOperation, sample: Sample) -> schemathesis.Case:
    definition = operation.definition.raw
    has_reader = any(parameter["name"] == "asker" for parameter in definition.get("parameters", []))
    media_type = next(iter(definition.get("requestBody", {}).get("content", {})), None)
    return operation.Case(
        path_parameters={name: quote(value, safe="") for name, value in sample.path.items()},
        query=({"asker": INES} if has_reader else {}) | sample.query,
        **({"body": sample.body, "media_type": media_type} if media_type else {}),
    )


def read_back(trial: Trial) -> None:
    """What a request has stored may break only a later one."""
    for label in READ_BACK:
        operation = schema.find_operation_by_id(label)
        sample = trial.samples.get(label, [Sample()])[0]
        send(trial, as_case(operation, sample), sample)


@schema.parametrize()
@hypothesis.seed(SEED)
@hypothesis.settings(
    max_examples=EXAMPLES,
    database=None,
    deadline=None,
    # The store changes with each request, so a failure cannot be replayed to shrink it.
    phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)
def test_operation(case: schemathesis.Case, trial: Trial) -> None:
    samples = trial.samples.get(case.operation.definition.raw["operationId"], [Sample()])
    if not trial.has_begun:
        trial.has_begun, trial.writes = True, case.operation.method.upper() != "GET"
        for sample in samples:
            response = send(trial, as_case(case.operation, sample), sample)
            assert response.status_code < 300, f"samples.py needs a request that succeeds: {response.text}"

    sample, random = trial.random.choice(samples), trial.random
    if random.random() >= UNCROSSED and case.method.upper() == case.operation.method.upper():
        generated, case = case, as_case(case.operation, sample)
        spare = list(leaves([generated.query, generated.body]))
        case.query = stretched(crossed(case.query, generated.query, [], random), random)
        if case.media_type:
            body = generated.body if isinstance(generated.body, type(case.body)) else None
            case.body = stretched(crossed(case.body, body, spare, random), random)
            if isinstance(case.body, dict) and "event_id" in case.body:
                # An id that is repeated only gets its first answer again.
                case.body["event_id"] = str(random.random())
    send(trial, case, sample)
