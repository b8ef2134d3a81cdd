"""Both packages as a user gets them: built, installed into a clean environment, and run against a server."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from server import Server

CLIENTS = Path(__file__).parents[1]


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def example(package: str, language: str) -> str:
    [code] = re.findall(f"```{language}\n(.*?)```", (CLIENTS / package / "README.md").read_text(), re.DOTALL)
    return str(code)


def promised(code: str) -> list[str]:
    """What an example's comments say that it prints."""
    lines = re.findall(r"^\s*(?:print|ask|console\.log)\(.*(?:#|//) (.*)$", code, re.MULTILINE)
    assert lines
    return lines


def test_the_python_readme(server: Server, tmp_path: Path) -> None:
    run(sys.executable, "-m", "build", "--outdir", "dist", CLIENTS / "python", cwd=tmp_path)
    run(sys.executable, "-m", "venv", "--without-pip", "clean", cwd=tmp_path)
    python, code = tmp_path / "clean/bin/python", example("python", "python")
    run(sys.executable, "-m", "pip", "--python", python, "install", *tmp_path.glob("dist/*.whl"), cwd=tmp_path)
    assert run(python, "-c", code, cwd=tmp_path, env=server.client_environment()).splitlines() == promised(code)
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "-c", code, cwd=tmp_path)


def test_the_langgraph_example(server: Server, tmp_path: Path) -> None:
    script = CLIENTS / "python/examples/langgraph_agent.py"
    printed = run(sys.executable, script, cwd=tmp_path, env=server.client_environment())
    assert printed.splitlines() == promised(script.read_text())


def test_the_typescript_readme_and_tests(server: Server, tmp_path: Path) -> None:
    package, code = CLIENTS / "typescript", example("typescript", "js")
    run("npm", "pack", "--silent", "--pack-destination", tmp_path, cwd=package)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--silent", "--no-audit", *tmp_path.glob("*.tgz"), cwd=tmp_path)
    (tmp_path / "readme.js").write_text(code)
    assert run("node", "readme.js", cwd=tmp_path, env=server.client_environment()).splitlines() == promised(code)

    (tmp_path / "readme.ts").write_text(f"declare const process: {{ env: Record<string, string> }};\n{code}")
    run(package / "node_modules/.bin/tsc", "--strict", "--noEmit", "--module", "nodenext", "readme.ts", cwd=tmp_path)
    shutil.copy(package / "test/client.test.js", tmp_path)
    subprocess.run(["node", "--test", "client.test.js"], cwd=tmp_path, env=server.client_environment(), check=True)
