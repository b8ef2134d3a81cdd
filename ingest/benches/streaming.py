"""Times a first and a second import of a generated mbox and Slack zip, and the importer's own peak memory.

    python3 ingest/benches/streaming.py target/release/stemma [--mbox-mb 1024] [--messages 1000000]

Linux only.
"""

import argparse
import base64
import datetime
import json
import os
import random
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("etaoinshrdlucm", k=RANDOM.randint(2, 9))) for _ in range(20_000)]
PEOPLE = 1_000
CHANNELS = 100
MESSAGES_A_DAY = 100


def sentence() -> str:
    return " ".join(RANDOM.choices(WORDS, k=12)) + "."


def write_mbox(path: Path, size: int) -> None:
    """Each mail has three paragraphs; every other quotes the one before, and every tenth has a 90 KB picture."""
    picture = base64.encodebytes(RANDOM.randbytes(90_000)).decode()
    with path.open("w") as file:
        number, written, earlier = 0, 0, ""
        while written < size:
            sender, recipient = RANDOM.sample(range(PEOPLE), 2)
            words = "\n\n".join(f"{sentence()} {sentence()}" for _ in range(3))
            reply, quoted = "", ""
            if number % 2:
                reply = f"In-Reply-To: <{number - 1}@example.org>\n"
                quoted = "".join(f"> {line}\n" for line in earlier.splitlines())
            attachment = f"--b\nContent-Type: image/png; name=a.png\nContent-Transfer-Encoding: base64\n\n{picture}"
            written += file.write(
                f"From x Wed Mar  4 09:30:00 2026\nFrom: p{sender}@example.org\nTo: p{recipient}@example.org\n"
                f"Message-ID: <{number}@example.org>\n{reply}Date: Wed, 4 Mar 2026 09:30:00 +0000\n"
                f"Subject: {sentence()}\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n{words}\n\n{quoted}\n"
                f"{attachment if number % 10 == 0 else ''}--b--\n\n"
            )
            number, earlier = number + 1, words


def write_slack(path: Path, messages: int) -> None:
    ids = [f"U{number}" for number in range(PEOPLE)]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("users.json", json.dumps([{"id": user, "team_id": "T1", "profile": {}} for user in ids]))
        channels = [{"id": f"C{n}", "name": f"c{n}", "members": RANDOM.sample(ids, 50)} for n in range(CHANNELS)]
        archive.writestr("channels.json", json.dumps(channels))
        for number in range(messages // MESSAGES_A_DAY):
            start = 1_700_000_000 + number // CHANNELS * 86_400
            day = [
                {"type": "message", "user": RANDOM.choice(ids), "ts": f"{start + second}.000100", "text": sentence()}
                for second in range(MESSAGES_A_DAY)
            ]
            date = datetime.datetime.fromtimestamp(start, datetime.UTC).date()
            archive.writestr(f"c{number % CHANNELS}/{date}.json", json.dumps(day, indent=4))


def run(binary: str, path: Path, data: Path, label: str, *options: str) -> None:
    started = time.monotonic()
    command = [binary, "import", str(path), "--data", str(data), "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as importer:
        report = json.loads(importer.stdout.read() if importer.stdout else "")
        usage = os.wait4(importer.pid, 0)[2]
    print(
        f"{path.name} ({path.stat().st_size >> 20} MiB), {label}: {time.monotonic() - started:.2f} s, "
        f"{usage.ru_utime + usage.ru_stime:.2f} s CPU, {usage.ru_maxrss >> 10} MiB, {report['sources']}",
        flush=True,
    )


def measure(binary: str, path: Path) -> None:
    data = path.with_suffix(".data")
    run(binary, path, data, "first")
    run(binary, path, data, "again")
    run(binary, path, data, "again, --complete", "--complete")
    # Through a server, the importer's memory is the reader's own.
    data = path.with_suffix(".served")
    server = subprocess.Popen([binary, "serve", "--data", str(data), "--listen", "127.0.0.1:0"])
    try:
        while not (data / "server.json").exists() and server.poll() is None:
            time.sleep(0.05)
        run(binary, path, data, "through a server")
    finally:
        server.kill()
        server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--mbox-mb", type=int, default=1024)
    parser.add_argument("--messages", type=int, default=1_000_000)
    arguments = parser.parse_args()
    os.environ.update(STEMMA_EMBEDDINGS="off", STEMMA_LOG="error")
    for name, write, size in [
        ("mail.mbox", write_mbox, arguments.mbox_mb << 20),
        ("slack.zip", write_slack, arguments.messages),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, name), size)
            measure(arguments.binary, Path(folder, name))


if __name__ == "__main__":
    main()
