#!/usr/bin/env python3
"""Times every command on generated repositories, and prints a Markdown table of milliseconds (peak MiB).

Each figure is the median of five runs after one that warms the cache. ripgrep and skilo are timed too if they are
on PATH. It needs git and GNU time, about 4 GB under target/, and a machine that is otherwise idle.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import workloads

PROJECT = Path(__file__).resolve().parent.parent
DATA = PROJECT / "target/workloads"
SKILLFIT = str(PROJECT / "target/release/skillfit")
REPOSITORIES = ["one", "typical", "large", "monorepo", "long-bodies", "x10-skills", "x10-bodies", "x10-findings", "x10-targets"]
ALL_HOSTS = "claude-code,codex,copilot,cursor,opencode,opencode-v1,pi"
COMMANDS = {
    "ripgrep, reading the files": ["rg", "--hidden", "-g", "**/skills/**/*.md", "-g", "!.git", "--files-without-match", "QQQQ", "."],
    "skilo": ["skilo", "lint", "--format", "json", "."],
    **{f"`check --format {name}`": [SKILLFIT, "check", "--format", name] for name in ("json", "human", "sarif", "github", "gitlab", "markdown")},
    "`check --json`, all hosts": [SKILLFIT, "check", "--json", "--host", ALL_HOSTS],
    "`check --json --base HEAD`": [SKILLFIT, "check", "--json", "--base", "HEAD"],
    "`check --diff --unsafe-fixes`": [SKILLFIT, "check", "--diff", "--unsafe-fixes"],
    "`check --fix --unsafe-fixes`": [SKILLFIT, "check", "--fix", "--unsafe-fixes"],
    "`budget`": [SKILLFIT, "budget"],
}


def once(command: list[str], cwd: Path, home: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, env={"HOME": str(home), "PATH": os.environ["PATH"]}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - start
    if done.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} in {cwd.name}: {done.stderr.decode()}")
    if "--fix" in command:
        for undo in (["checkout", "-q", "."], ["clean", "-qfd"]):
            subprocess.run(["git", *undo], cwd=cwd, check=True)
    return seconds


def measure(command: list[str], cwd: Path, home: Path, runs: int) -> str:
    # Through GNU time, because a child of Python is charged with Python's own peak memory.
    once(["time", "-qf", "%M", "-o", str(DATA / "peak"), *command], cwd, home)
    milliseconds = statistics.median(once(command, cwd, home) for _ in range(runs)) * 1000
    return f"{milliseconds:,.{int(milliseconds < 20)}f} ({int((DATA / 'peak').read_text()) / 1024:,.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"some of: {', '.join(REPOSITORIES)}, audit")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=PROJECT, check=True)
    names = [name for name in REPOSITORIES if name in options.only or not options.only]
    for name in names:
        if not (DATA / name / ".git").exists():
            workloads.repository(DATA / name, name)
    print(f"| | {' | '.join(f'`{name}`' for name in names)} |\n|---|{'--:|' * len(names)}")
    for label, command in COMMANDS.items():
        if names and shutil.which(command[0]):
            print(f"| {label} | {' | '.join(measure(command, DATA / name, DATA, options.runs) for name in names)} |", flush=True)
    if "audit" in options.only or not options.only:
        home = DATA / "home"
        if not home.exists():
            workloads.machine(home, gigabytes=2)
        for label, command in {"`rg -c SKILL.md`": ["rg", "-c", "SKILL.md", ".claude/projects"], "`audit`": [SKILLFIT, "audit"]}.items():
            if shutil.which(command[0]):
                print(f"{label} on 2 GB of transcripts: {measure(command, home, home, options.runs)}", flush=True)


if __name__ == "__main__":
    main()
