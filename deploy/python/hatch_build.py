"""Has make compile the program and the extension, and puts them in the wheel that pip builds.

GRAPHKIN_PROGRAM      a program that is built already, to take in place of compiling one
GRAPHKIN_LICENCES     a folder of notices to carry along
GRAPHKIN_CLIENT_ONLY  if set, nothing is compiled. So it is on other systems than Linux
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parent.parent.parent
PROGRAM = "build/graphkin"
EXTENSION = "deploy/python/graphkin/_graph_json.abi3.so"
CLIENT_ONLY = "For a client alone, which needs a server's URL, set GRAPHKIN_CLIENT_ONLY=1."


class CompiledParts(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = Path(tempfile.mkdtemp())
        if os.environ.get("GRAPHKIN_CLIENT_ONLY") or sys.platform != "linux":
            return
        given = os.environ.get("GRAPHKIN_PROGRAM")
        compile_with_make([EXTENSION] if given else [EXTENSION, PROGRAM])
        stripped = self.scratch / "graphkin"
        subprocess.run(["strip", "-o", stripped, given or ROOT / PROGRAM], check=True)
        files = build_data["force_include"]
        files[str(stripped)] = "graphkin/bin/graphkin"
        files[str(ROOT / EXTENSION)] = EXTENSION.removeprefix("deploy/python/")
        if licences := os.environ.get("GRAPHKIN_LICENCES"):
            files[licences] = "graphkin/licences"
        platform = sysconfig.get_platform().replace("-", "_")
        build_data |= {"pure_python": False, "tag": f"cp311-abi3-{platform}"}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.scratch)


def compile_with_make(targets: list[str]) -> None:
    """make would install missing system packages, with sudo. Nobody expects that of pip."""
    if not (ROOT / "Makefile").exists():
        sys.exit(f"The program's source is not here: use the whole repository. {CLIENT_ONLY}")
    command = ["make", "-C", str(ROOT), "-o", "build/.packages-build"]
    command += ["-o", "build/.packages-python", f"PYTHON_HEADERS={sysconfig.get_path('include')}"]
    if not shutil.which("make") or subprocess.run([*command, *targets]).returncode:
        script = (ROOT / "deploy/packages.sh").read_text()
        lists = re.findall(r'^(?:build|python)\)\s+packages="([^"]*)"', script, re.MULTILINE)
        sys.exit(
            "graphkin could not be compiled. On Debian or Ubuntu it needs:\n\n"
            f"    sudo apt-get install make {' '.join(' '.join(lists).split())}\n\n"
            f"A wheel from `make wheel` needs none of them. {CLIENT_ONLY}"
        )
