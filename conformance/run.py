#!/usr/bin/env python3
"""Runs the real hosts, each in a network namespace with a throwaway home.

    run.py verify [FILE...]        does each host still give the recorded listing? Default: all of tests/cases
    run.py record FILE...          print the cases with what the real host lists; FILE may be -
    run.py random KIND             does skillfit predict the listing of random cases? KIND: {kinds}
    run.py skills HOST FOLDER...   does it for the skills of these repositories?
    run.py plugins FOLDER...       does it for each Claude Code plugin in them?
    run.py together FOLDER...      does it for all plugins of each marketplace together, and does its plan work?
    run.py calls                   does Claude Code still refuse and replace what tests/cases/calls.jsonl says?
    run.py settings                print anew what voids Claude Code's settings
    run.py transcripts             record the transcripts of tests/transcripts anew

The hosts are installed first. It needs Linux on x86-64, npm, git, ripgrep and `unshare`.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import calls
import compare
import corpus
import hosts
import random_plugins
import random_projects
import settings_schema
import together
import transcripts
from cases import Case, read_cases

ROOT = Path(__file__).resolve().parent.parent
KINDS: dict[str, Callable[[Random], Case]] = {
    "claude-code": random_projects.claude_code,
    "codex": random_projects.codex,
    "gemini": random_projects.gemini,
    "openclaw": random_projects.openclaw,
    "claude-code-plugins": random_plugins.claude_code,
    "codex-plugins": random_plugins.codex,
    "pi-packages": random_plugins.pi,
    "claude-code-settings": settings_schema.random_case,
}


def tally(differences: Iterable[tuple[str, str | None]]) -> int:
    """Prints each difference and the score, and returns the exit code."""
    matched = total = 0
    for name, difference in differences:
        total += 1
        matched += difference is None
        if difference:
            print(f"{name}: {difference}", flush=True)
    print(f"{matched} of {total} cases match")
    return int(not 0 < matched == total)


def try_each(cases: Iterable[Case], differ: Callable[[Case], str | None], args: argparse.Namespace) -> int:
    def outcome(case: Case) -> tuple[str, str | None]:
        try:
            difference = differ(case)
        except ChildProcessError as error:
            difference = str(error)
        if difference and args.keep:
            with args.keep.open("a") as kept:
                print(json.dumps(case), file=kept)
        return f"{case['host']} {case['name']}", difference

    with ThreadPoolExecutor(args.jobs) as pool:
        return tally(pool.map(outcome, cases))


def recorded(args: argparse.Namespace) -> list[Case]:
    files = args.operands or [str(file) for file in sorted(ROOT.glob("tests/cases/*.jsonl"))]
    cases = [case for case in read_cases(files) if args.only in (None, case["name"])]
    return [case for case in cases if args.action == "record" or "expect" in case]


def generated(args: argparse.Namespace) -> Iterable[Case]:
    names = [f"random-{args.seed}-{number}" for number in range(args.count)]
    return ({"name": name} | KINDS[args.operands[0]](Random(name)) for name in names)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=str(__doc__).format(kinds=", ".join(KINDS)), formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["verify", "record", "random", "skills", "plugins", "together", "calls", "settings", "transcripts"])
    parser.add_argument("operands", nargs="*")
    parser.add_argument("--latest", action="store_true", help="take each host's newest release")
    parser.add_argument("--only", metavar="NAME", help="just the recorded cases of this name")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="FILE", help="add each case that differs to this file")
    parser.add_argument("--bin", type=lambda path: Path(path).absolute(), default=ROOT / "target/release/skillfit")
    return parser.parse_args()


def main() -> int:
    args = arguments()
    if "CASES_ISOLATED" not in os.environ:
        hosts.install(args.latest)
    hosts.isolate()
    match args.action:
        case "verify":
            return try_each(recorded(args), compare.from_recording, args)
        case "random":
            return try_each(generated(args), lambda case: compare.from_prediction(case, args.bin), args)
        case "skills":
            cases = [case for folder in args.operands[1:] for case in corpus.skill_cases(args.operands[0], Path(folder))]
            return try_each(cases, lambda case: compare.from_prediction(case, args.bin), args)
        case "plugins":
            return tally(outcome for folder in args.operands for outcome in corpus.plugin_differences(Path(folder), args.bin))
        case "together":
            return tally(outcome for folder in args.operands for outcome in together.differences(Path(folder), args.bin))
        case "calls":
            return try_each(read_cases([str(ROOT / "tests/cases/calls.jsonl")]), calls.difference, args)
        case "record":
            for case in recorded(args):
                print(json.dumps(case | compare.observed(case)), flush=True)
        case "settings":
            print(settings_schema.observe(), end="")
        case "transcripts":
            transcripts.record_all(ROOT / "tests/transcripts")
    return 0


if __name__ == "__main__":
    sys.exit(main())
