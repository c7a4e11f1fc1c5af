#!/usr/bin/env python3
"""Runs a command in the project's environment, setting that up first: `python3 run.py pytest`.

It needs only Python. uv goes into .uv/, and the locked dependencies into .venv/. uv finds or
fetches the interpreter that .python-version names.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SCRIPTS = ROOT / ".uv" / ("Scripts" if os.name == "nt" else "bin")

if not shutil.which("uv", path=SCRIPTS):
    venv.create(SCRIPTS.parent, with_pip=True)
    subprocess.run([SCRIPTS / "python", "-m", "pip", "install", "--quiet", "uv"], check=True)

command = [str(SCRIPTS / "uv"), "run", "--project", str(ROOT), "--frozen", *sys.argv[1:]]
if os.name == "nt":
    sys.exit(subprocess.call(command))
os.execv(command[0], command)
