"""Starts the demo from the binary that $STEMMA names, and opens its link in Chromium."""

import json
import os
import re
import shutil
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, sync_playwright

ROOT_KEY = "a-root-key-for-tests-only"


@dataclass
class Demo:
    url: str
    link: str

    def post(self, route: str, body: object) -> Any:
        headers = {"authorization": f"Bearer {ROOT_KEY}", "content-type": "application/json"}
        request = urllib.request.Request(self.url + route, json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)


@contextmanager
def running_demo(folder: Path, **settings: str) -> Iterator[Demo]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STEMMA_")}
    environment |= {"STEMMA_ROOT_KEY": ROOT_KEY, "STEMMA_EMBEDDINGS": "off", "STEMMA_LISTEN": "127.0.0.1:0", **settings}
    command = [os.environ["STEMMA"], "demo", "--serve", "--data", str(folder / "data")]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert server.stdout
            links = (re.search(r"(http://\S+)/console/\S+", line) for line in server.stdout)
            link = next(filter(None, links))
            yield Demo(url=link[1], link=link[0])
        finally:
            server.kill()


@pytest.fixture
def demo(tmp_path: Path) -> Iterator[Demo]:
    with running_demo(tmp_path) as demo:
        yield demo


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or name its program in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--no-proxy-server"])


@pytest.fixture
def page(browser: Browser, demo: Demo) -> Iterator[Page]:
    """Signed in by the demo's link. A script error, a broken policy or a request to another site fails the test."""
    faults: list[str] = []

    def note(message: ConsoleMessage) -> None:
        # Chromium logs every error status, and some tests ask for one.
        if message.type == "error" and "responded with a status of 4" not in message.text:
            faults.append(message.text)

    with browser.new_context(base_url=demo.url, viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda it: None if it.url.startswith((demo.url, "data:")) else faults.append(it.url))
        page.goto(demo.link)
        yield page
    assert faults == []
