"""Cases: small projects, each with the listing that a real host gave for it."""

import base64
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Case = dict[str, Any]
PATH = "/usr/local/bin:/usr/bin:/bin"


def skill(name: str) -> str:
    return f"---\nname: {name}\ndescription: Does {name}.\n---\nSteps.\n"


def read_cases(files: list[str]) -> list[Case]:
    texts = [sys.stdin.read() if file == "-" else Path(file).read_text() for file in files]
    return [json.loads(line) for text in texts for line in text.split("\n") if line]


def unpack(case: Case, root: Path) -> tuple[Path, dict[str, str]]:
    """Writes a case's files; returns its working folder and environment."""
    cwd = root / case.get("cwd", "project")
    for folder in (root / "home", root / "tmp"):
        folder.mkdir(parents=True, exist_ok=True)
    env = {"HOME": str(root / "home"), "TMPDIR": str(root / "tmp"), "PATH": PATH, "LANG": "C.UTF-8", "PWD": str(cwd)}
    for key, value in case["files"].items():
        path = root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        value = {"text": value} if isinstance(value, str) else value
        if "symlink" in value:
            path.symlink_to(value["symlink"])
        elif "git" in value:
            subprocess.run(["git", "init", "-q", path.parent], env=env, check=True)
        else:
            text = value.get("text", "").replace("{{ROOT}}", str(root))
            path.write_bytes(base64.b64decode(value["base64"]) if "base64" in value else text.encode())
            path.chmod(int(value.get("mode", "644"), 8))
    cwd.mkdir(parents=True, exist_ok=True)
    return cwd, env | {key: value.replace("{{ROOT}}", str(root)) for key, value in case.get("env", {}).items()}


@contextmanager
def unpacked(case: Case) -> Iterator[tuple[Path, dict[str, str]]]:
    # The root's length (22) is part of a recording: Codex pays for paths out of its budget.
    with tempfile.TemporaryDirectory(prefix="case-", dir="/var/tmp") as root:
        yield unpack(case, Path(root))
