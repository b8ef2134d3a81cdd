"""A scratch server, from the binary that STEMMA names."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BINARY = os.environ["STEMMA"]
ROOT_KEY = "a-root-key-for-tests-only"


def environment(data: Path) -> dict[str, str]:
    """This process's, on `data`, with meaning search off so that no model is needed."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("STEMMA_")}
    return inherited | {"STEMMA_DATA": str(data), "STEMMA_EMBEDDINGS": "off", "NO_PROXY": "127.0.0.1"}


@dataclass
class Server:
    url: str
    data: Path

    def cli(self, *arguments: str | Path) -> None:
        subprocess.run([BINARY, *arguments], env=environment(self.data), check=True)

    def client_environment(self) -> dict[str, str]:
        return environment(self.data) | {"STEMMA_SERVER": self.url, "STEMMA_KEY": ROOT_KEY}


@contextmanager
def serving(data: Path) -> Iterator[Server]:
    command = [BINARY, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=environment(data) | {"STEMMA_ROOT_KEY": ROOT_KEY}) as process:
        try:
            while not (data / "server.json").exists():
                assert process.poll() is None, "the server did not start"
                time.sleep(0.02)
            yield Server(json.loads((data / "server.json").read_text())["url"], data)
        finally:
            process.terminate()
