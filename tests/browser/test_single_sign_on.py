"""Signs in through an OpenID provider that is built on Authlib, and is on another site than the console."""

import base64
import hashlib
import json
import socket
import urllib.request
from pathlib import Path

import flask
import pytest
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import Browser, expect

from conftest import running_demo


def register(issuer: str, redirect_uri: str) -> dict[str, str]:
    body = json.dumps({"redirect_uris": [redirect_uri]}).encode()
    request = urllib.request.Request(f"{issuer}/oauth2/clients", body, {"content-type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        client = json.load(response)
    return {"STEMMA_OIDC_CLIENT_ID": client["client_id"], "STEMMA_OIDC_CLIENT_SECRET": client["client_secret"]}


def test_the_code_flow_with_pkce(browser: Browser, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with run_server_in_thread(require_client_registration=True, require_nonce=True) as provider:
        sent: dict[str, str] = {}
        provider.app.before_request(lambda: sent.update(flask.request.values.to_dict()))
        issuer = f"http://localhost:{provider.port}"
        settings = {"STEMMA_LISTEN": address, "STEMMA_PUBLIC_URL": f"http://{address}", "STEMMA_OIDC_ISSUER": issuer}
        settings |= register(issuer, f"http://{address}/console/oidc/callback")

        with running_demo(tmp_path, NO_PROXY="*", **settings) as demo, browser.new_page() as page:
            demo.post("/v1/principals", {"principals": [{"id": "user:tomas", "aliases": ["subject-7"]}]})
            # The provider's own page asks the network for a stylesheet.
            page.route("https://**", lambda route: route.abort())
            page.goto(f"{demo.url}/console/entity?id=supplier:tidewell")
            page.get_by_role("link", name="Use single sign-on").click()
            page.get_by_placeholder("sub").fill("subject-7")
            page.get_by_role("button", name="Authorize").click()
            expect(page.get_by_role("heading", level=1)).to_have_text("Tidewell")
            expect(page.locator(".account")).to_contain_text("Tomas Okafor")

    # This provider ignores PKCE, so the test does its part.
    digest = hashlib.sha256(sent["code_verifier"].encode()).digest()
    assert sent["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")
