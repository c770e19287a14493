"""A graphkin process on a port of its own, and a client for it."""

import json
import os
import re
import ssl
import subprocess
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "deploy/python"
PROGRAM = Path(os.environ.get("GRAPHKIN_PROGRAM", ROOT / "build/graphkin")).resolve()
SANITIZED = PROGRAM.exists() and b"san.so" in PROGRAM.read_bytes()

# Making one for each server would take longer than starting the server.
TLS = ssl.create_default_context()


class Server:
    def __init__(self, db, *flags, env=None, program=PROGRAM):
        self.db = Path(db)
        self.log = self.db.with_suffix(".log")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GRAPHKIN_")}
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [program, "serve", "--db", self.db, "--port", "0", *map(str, flags)],
                stdout=log,
                stderr=log,
                env=inherited | (env or {}),
            )
        while not (listening := re.search(r"https?://[^\s\"]+:\d+", self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.005)
        self.url = listening[0]
        self.http = httpx.Client(base_url=self.url, timeout=300, trust_env=False, verify=TLS)

    def send(self, method, path, body=None, **options):
        """The raw reply. A body of bytes or text goes as it is, and any other as JSON."""
        content = body if body is None or isinstance(body, bytes | str) else json.dumps(body)
        return self.http.request(method, path, content=content, **options)

    def call(self, method, path, body=None, **options):
        """The JSON of a reply that must be a success."""
        reply = self.send(method, path, body, **options)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json()

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body, **options):
        return self.call("POST", path, body, **options)

    def problem(self, status, method, path, body=None, **options):
        """The problem in a reply that must have failed with this status."""
        reply = self.send(method, path, body, **options)
        assert reply.status_code == status, reply.text
        assert reply.headers["content-type"] == "application/problem+json"
        return reply.json()

    def load(self, name, graphs):
        """Stores graphs in a corpus, and returns its path."""
        self.post(f"/v1/corpora/{name}/graphs", graphs)
        return f"/v1/corpora/{name}"

    def metric(self, name):
        """The sum of a Prometheus metric over its labels."""
        lines = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", self.send("GET", "/metrics").text, re.M)
        assert lines, f"no metric {name}"
        return sum(map(float, lines))

    def memory(self, field="VmRSS"):
        """Bytes resident now, or at the peak with VmHWM."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024

    def reset_peak_memory(self):
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.http.close()

    def stop(self):
        """Asks it to leave. A crash or a sanitizer's report on the way fails the test."""
        if self.http.is_closed:
            return
        self.http.close()
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log.read_text()[-6000:]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
