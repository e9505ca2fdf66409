"""The manual's quick examples run, and its links lead somewhere."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    text = page.read_text()
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copytree(ROOT / "examples", "examples")
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, {})
        else:
            done = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True)
            assert done.returncode == 0, done.stderr.decode()


def test_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    assert generator["PAGE"].read_text() == generator["page"](), "Run `make docs`."
