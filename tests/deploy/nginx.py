"""Runs nginx on loopback."""

import contextlib
import socket
import subprocess

from tests.harness import ROOT
from tests.wire import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def shipped_site(server, port, certificate, key):
    """deploy/nginx.conf, with a test's addresses and files."""
    site = (ROOT / "deploy/nginx.conf").read_text()
    for shipped, local in {
        "127.0.0.1:8080": server.url.removeprefix("http://"),
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/certs/graphkin.pem": certificate,
        "/etc/ssl/private/graphkin.key": key,
    }.items():
        assert shipped in site
        site = site.replace(shipped, str(local))
    return site


@contextlib.contextmanager
def running_nginx(folder, site):
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {scratch}\n{site} }}"
    )
    nginx = subprocess.Popen(["/usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf"])
    try:
        wait_until(lambda: (folder / "pid").exists() or nginx.poll() is not None)
        yield
    finally:
        nginx.terminate()
        nginx.wait()
