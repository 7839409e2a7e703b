"""Holds what skillfit predicts for a case against what the real host lists."""

import itertools
import json
import subprocess
from pathlib import Path
from typing import Any

import hosts
from cases import Case, unpacked


def observed(case: Case) -> hosts.Listing:
    with unpacked(case) as (cwd, env):
        return observed_in(case, cwd, env)


def observed_in(case: Case, cwd: Path, env: hosts.Env) -> hosts.Listing:
    if "install" in case:
        return hosts.listing_of_plugin(case["host"], case["install"], cwd, env)
    return hosts.listing(case["host"], cwd, env)


def budget(binary: Path, host: str, cwd: Path, env: hosts.Env, *flags: str) -> list[Any]:
    done = subprocess.run([binary, "budget", "--json", "--host", host, *flags], cwd=cwd, env=env, capture_output=True, timeout=120, check=False)
    if done.returncode:
        raise ChildProcessError(f"skillfit failed: {done.stderr.decode(errors='replace')[:300]}")
    listings: list[Any] = json.loads(done.stdout)["listings"]
    return listings


def as_shown(listing: Any) -> hosts.Listing:
    shown = [entry for entry in listing["entries"] if entry["state"] not in ("hidden", "omitted")]
    own = [{"name": entry["label"], "description": entry["description"]} for entry in shown if entry["scope"] != "builtin"]
    built_ins = [(entry["label"], entry["state"] != "name-only") for entry in shown if entry["scope"] == "builtin"]
    return hosts.listing_of(own, built_ins, sum(entry["cost"] for entry in shown))


def of_plugin(listings: list[Any], name: str) -> hosts.Listing:
    return as_shown(next((listing for listing in listings if listing["target"] == f"plugin:{name}"), {"entries": []}))


def difference(real: hosts.Listing, other: hosts.Listing) -> str | None:
    for at, (one, two) in enumerate(itertools.zip_longest(real["expect"], other["expect"])):
        if one != two:
            return f"entry {at} is {one!a:.300}, and not {two!a:.300}"
    for key in ("built_ins", "size"):
        if None not in (real[key], other[key]) and real[key] != other[key]:
            return f"{key} is {real[key]}, and not {other[key]}"
    return None


def from_recording(case: Case) -> str | None:
    return difference(observed(case), case)


def from_prediction(case: Case, binary: Path) -> str | None:
    """A plugin that is to be installed is predicted from the repository alone, as in CI."""
    with unpacked(case) as (cwd, env):
        if "install" in case:
            predicted = of_plugin(budget(binary, case["host"], cwd, env), case["install"].partition("@")[0])
        else:
            predicted = as_shown(budget(binary, case["host"], cwd, env, "--user")[0])
        return difference(observed_in(case, cwd, env), predicted)
