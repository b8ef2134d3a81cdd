"""The binary that $STEMMA names, serving a folder."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT_KEY = "a-root-key-for-tests-only"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("STEMMA_")} | {
    "STEMMA_ROOT_KEY": ROOT_KEY,
    "STEMMA_EMBEDDINGS": "off",
    "STEMMA_RERANKER": "off",
}


def command(*arguments: str | Path) -> str:
    return subprocess.check_output([os.environ["STEMMA"], *arguments], env=ENVIRONMENT, text=True)


@contextmanager
def serving(data: Path) -> Iterator[str]:
    """Yields the server's address. Afterwards no thread may have panicked, and it must stop cleanly."""
    line, log = [os.environ["STEMMA"], "serve", "--listen", "127.0.0.1:0", "--data", data], data.with_suffix(".log")
    with log.open("w") as stderr, subprocess.Popen(line, env=ENVIRONMENT, stderr=stderr) as process:
        try:
            while not (doorbell := data / "server.json").exists():
                assert process.poll() is None, log.read_text()
                time.sleep(0.005)
            yield json.loads(doorbell.read_text())["url"]
        finally:
            process.terminate()
    assert process.returncode == 0 and "panicked" not in log.read_text(), log.read_text()
