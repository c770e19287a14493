"""For what an HTTP library will not do: bytes sent as they are, at the test's own pace."""

import http.client
import json
import socket
import ssl
import subprocess
import time
from urllib.parse import urlsplit


def connect(server, first_bytes=b""):
    address = urlsplit(server.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=30)
    connection.sendall(first_bytes)
    return connection


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def post(path, body):
    content = json.dumps(body).encode()
    return head("POST", path, f"Content-Length: {len(content)}") + content


def read_reply(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def logged(server, **fields):
    """The lines of the server's log that have these fields."""
    lines = map(json.loads, server.log.read_text().split("\n")[:-1])
    return [line for line in lines if fields.items() <= line.items()]


def make_certificate(folder):
    """A certificate for 127.0.0.1, its key, and a context that trusts it."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(command.split() + options, check=True, capture_output=True)
    return certificate, key, ssl.create_default_context(cafile=certificate)
