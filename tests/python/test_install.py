"""The package installs from a wheel and from a git URL, and works away from the checkout."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile

from tests.python.conftest import PACKAGE

USE = """
import sys, graphkin
assert graphkin.__file__.startswith(sys.prefix)
graphs = [{"nodes": ["C", "O"]}, {"nodes": ["C", "C"]}]
kernel = {"name": "wl", "h": 0, "normalize": False}
print(graphkin.Client(sys.argv[1]).matrix(graphs, kernel=kernel).tolist())
"""


def test_a_wheel_and_a_git_url_install_into_a_clean_environment(server, tmp_path):
    outside = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "GIT_DIR"))}

    def run(*command, status=0):
        done = subprocess.run(command, cwd=tmp_path, env=outside, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    repository = tmp_path / "repository"
    caches = shutil.ignore_patterns("__pycache__", ".*_cache")
    shutil.copytree(PACKAGE, repository / "deploy/python", ignore=caches)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "The package"]):
        run(*git, *arguments)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-wdist", repository / "deploy/python")
    [wheel] = tmp_path.glob("dist/*.whl")
    assert "graphkin/py.typed" in zipfile.ZipFile(wheel).namelist()

    venv.create(tmp_path / "clean", symlinks=True)
    python = tmp_path / "clean/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    (tmp_path / "one.json").write_text('{"nodes": ["C"]}')
    (tmp_path / "one.smi").write_text("C\n")
    (tmp_path / "one.pdb").write_text("END\n")
    importing = [python, "-m", "graphkin", "import", "--corpus", "c", "--url", server.url]
    for source in (wheel, f"git+{repository.as_uri()}#subdirectory=deploy/python"):
        run(*pip, "install", "--no-compile", source)
        assert run(python, "-c", USE, server.url) == "[[2.0, 2.0], [2.0, 4.0]]\n"
        assert "1 inserted" in run(*importing, "one.json")
        assert "0 unreadable" in run(*importing, "one.smi")
        assert "graphkin[rdkit]" in run(*importing, "one.pdb", status=1)
        run(*pip, "uninstall", "-y", "graphkin")
