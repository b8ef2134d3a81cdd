"""ripgrep and DuckDB on the file view."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pytest

from server import BINARY, Server, environment
from stemma import Stemma

needs_fuse = pytest.mark.skipif(not os.access("/dev/fuse", os.R_OK | os.W_OK), reason="needs /dev/fuse")


def ripgrep(word: str, view: Path) -> list[Path]:
    found = subprocess.run(["rg", "--files-with-matches", word, view], capture_output=True, text=True)
    assert not found.stderr
    return sorted(map(Path, found.stdout.splitlines()))


def suppliers(view: Path) -> list[tuple[str, int]]:
    query = "SELECT name, lead_days FROM read_csv(?) ORDER BY lead_days"
    return duckdb.connect().execute(query, [str(view / "tables/supplier.csv")]).fetchall()


def test_a_snapshot(server: Server, stemma: Stemma, tmp_path: Path) -> None:
    for name in ["ana", "bo"]:
        server.cli("files", "snapshot", tmp_path / name, "--as", f"user:{name}")
    assert ripgrep("zirconium", tmp_path / "ana") and suppliers(tmp_path / "ana") == [("Acme", 14), ('Z, "Co"', 30)]
    assert ripgrep("pumps", tmp_path / "bo") and suppliers(tmp_path / "bo") == [("Acme", 14)]
    assert not ripgrep("zirco", tmp_path / "bo")


@pytest.fixture
def mount(server: Server, stemma: Stemma, tmp_path: Path) -> Iterator[Path]:
    view = tmp_path / "view"
    with subprocess.Popen(
        [BINARY, "files", "mount", view, "--as", "user:ana"], env=environment(server.data)
    ) as process:
        try:
            while not view.is_mount():
                assert process.poll() is None, "the mount failed"
                time.sleep(0.02)
            yield view
        finally:
            process.terminate()
    assert process.returncode == 0 and not list(view.iterdir())


@needs_fuse
def test_a_mount(stemma: Stemma, mount: Path) -> None:
    [document] = ripgrep("zirconium", mount / "documents")
    assert document.stat().st_size == len(document.read_bytes())
    assert suppliers(mount) == [("Acme", 14), ('Z, "Co"', 30)]
    with pytest.raises(OSError, match="Read-only"):
        document.write_text("Mine.")

    revocation = stemma.revoke(["wiki/price"], "sent in error")
    with pytest.raises(FileNotFoundError):
        document.open()
    assert not ripgrep("zirco", mount) and suppliers(mount) == [("Acme", 14)]
    stemma.request("DELETE", f"/v1/revocations/{revocation['id']}")
    assert "zirconium" in document.read_text()

    stemma.put_principals([{"id": "user:ana", "active": False}])
    with pytest.raises(PermissionError):
        document.open()
