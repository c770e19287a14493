"""The package installs from a wheel and from a git URL, and works away from the checkout."""

import os
import re
import shutil
import site
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.harness import PACKAGE, PROGRAM, ROOT

USE = """
import sys, graphkin, graphkin._graph_json
assert graphkin.__file__.startswith(sys.prefix)
print(graphkin.serve().matrix(["CO", "CC"], kernel={"name": "wl", "h": 0, "normalize": False}))
"""


class Environment:
    """A virtual one, which borrows the tests' packages so that nothing need be fetched."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "clean/bin"
        venv.create(folder / "clean", symlinks=True)
        [self.packages] = folder.glob("clean/lib/*/site-packages")
        (self.packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    def run(self, *command, status=0, **variables):
        ours = ("PYTHON", "GIT_DIR", "GRAPHKIN_", "MAKE")
        env = {k: v for k, v in os.environ.items() if not k.startswith(ours)} | variables
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def install(self, source, **options):
        flags = ["--no-deps", "--no-compile", "--no-build-isolation", "--no-cache-dir"]
        return self.run(self.bin / "python", "-m", "pip", "install", *flags, source, **options)

    def check_program(self):
        assert self.run(self.bin / "python", "-c", USE) == "[[2. 2.]\n [2. 4.]]\n"


@pytest.fixture
def clean(tmp_path):
    return Environment(tmp_path)


@pytest.fixture
def git_url(clean):
    repository = clean.folder / "repository"
    built = shutil.ignore_patterns("__pycache__", ".*_cache", "*.so")
    for folder in ("core", "store", "server", "deploy"):
        shutil.copytree(ROOT / folder, repository / folder, ignore=built)
    shutil.copy(ROOT / "Makefile", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "The package"]):
        clean.run(*git, *arguments)
    return f"git+{repository.as_uri()}#subdirectory={PACKAGE.relative_to(ROOT)}"


def test_the_wheel_carries_the_program_its_libraries_and_their_notices(clean, server):
    built = ["-o", PROGRAM, "-o", f"{sys.prefix}/.installed", f"BUILD={PROGRAM.parent}"]
    places = [f"VENV={sys.prefix}", f"DIST={clean.folder}", f"WHEEL_WORK={clean.folder}/work"]
    clean.run("make", "-C", ROOT, "wheel", *built, *places, "AUDITWHEEL_FLAGS=-z0")
    [wheel] = clean.folder.glob("graphkin-*-abi3-manylinux*.whl")
    notices = ["licences/librdkit", "licences/liblinear-dev", "licences/common-licenses/LGPL-3"]
    names = " ".join(zipfile.ZipFile(wheel).namelist())
    assert all(f"graphkin/{name}" in names for name in ["py.typed", *notices])

    clean.install(wheel)
    clean.check_program()
    loaded = re.findall(r"=> (\S+)", clean.run("ldd", clean.packages / "graphkin/bin/graphkin"))
    borrowed = {os.path.basename(path).split(".")[0] for path in loaded if ".libs/" not in path}
    assert borrowed <= {"libc", "libm", "libgcc_s", "libstdc++", "libz", "libexpat"}

    command = clean.bin / "graphkin"
    assert clean.run(command, "--version") == clean.run(PROGRAM, "--version")
    assert re.search("graphkin serve.*import.*search", clean.run(command), re.S)
    assert 'no flag "--prot"' in clean.run(command, "serve", "--prot", status=2)
    (clean.folder / "one.smi").write_text("C\n")
    importing = ["import", "one.smi", "--corpus", "c", "--url", server.url]
    assert "1 inserted" in clean.run(command, *importing)


def test_a_git_url_brings_the_program(clean, git_url):
    clean.install(git_url, GRAPHKIN_PROGRAM=str(PROGRAM))
    clean.check_program()


def test_where_nothing_compiles_the_client_installs_alone(clean, git_url, server):
    refusal = clean.install(git_url, status=1, CC="false")
    assert re.search("apt-get install make gcc .*librdkit-dev.*python3-dev", refusal)
    clean.install(git_url, CC="false", GRAPHKIN_CLIENT_ONLY="1")
    assert "no graphkin program" in clean.run(clean.bin / "graphkin", "serve", status=1)
    script = (
        "import sys; sys.modules['rdkit'] = None; from graphkin import batch, command;"
        "print(batch.encode_batch([[{(0, 1), (1, 0)}, 'CO']], {})); sys.exit(command.main())"
    )
    (clean.folder / "one.pdb").write_text("END\n")
    importing = ["import", "one.pdb", "--corpus", "c", "--url", server.url]
    said = clean.run(clean.bin / "python", "-c", script, *importing, status=1)
    assert '[{"nodes":["C","O"],"edges":[[0,1]]}]' in said and "graphkin[rdkit]" in said
