#!/usr/bin/env python3
"""Holds the recorded cases against the real hosts, each in a network namespace with a throwaway home.

    run.py verify [FILE...]    does each host still give the recorded listing? Default: all of tests/cases
    run.py record FILE...      print the cases with what the real host lists; FILE may be -
    run.py transcripts         record the transcripts of tests/transcripts anew

The hosts are installed first. It needs Linux on x86-64, npm, git, ripgrep and `unshare`.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import hosts
import transcripts
from cases import Case, read_cases, unpacked

TESTS = Path(__file__).resolve().parent.parent / "tests"


def listing(case: Case) -> hosts.Listing:
    with unpacked(case) as (cwd, env):
        return hosts.listing(case["host"], cwd, env)


def difference(case: Case) -> str | None:
    try:
        shown = listing(case)
    except (ChildProcessError, subprocess.TimeoutExpired) as error:
        return str(error)
    for at, (old, new) in enumerate(itertools.zip_longest(case["expect"], shown["expect"])):
        if old != new:
            return f"entry {at} was {old!a:.300}, and is {new!a:.300}"
    for key in ("built_ins", "size"):
        if case[key] is not None and case[key] != shown[key]:
            return f"{key} was {case[key]}, and is {shown[key]}"
    return None


def verify(cases: list[Case]) -> bool:
    matched = 0
    for case in cases:
        if found := difference(case):
            print(f"{case['host']} {case['name']}: {found}", flush=True)
        else:
            matched += 1
    print(f"{matched} of {len(cases)} listings match")
    return 0 < matched == len(cases)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["verify", "record", "transcripts"])
    parser.add_argument("files", nargs="*")
    parser.add_argument("--latest", action="store_true", help="take each host's newest release")
    parser.add_argument("--only", metavar="NAME", help="just the cases of this name")
    args = parser.parse_args()
    if "CASES_ISOLATED" not in os.environ:
        hosts.install(args.latest)
    hosts.isolate()
    if args.action == "transcripts":
        transcripts.record_all(TESTS / "transcripts")
        return 0
    files = args.files or [str(file) for file in sorted(TESTS.glob("cases/*.jsonl")) if file.stem != "reports"]
    cases = [case for case in read_cases(files) if args.only in (None, case["name"])]
    if args.action == "verify":
        return int(not verify(cases))
    for case in cases:
        print(json.dumps(case | listing(case)), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
