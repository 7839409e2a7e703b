"""A marketplace's plugins installed together in Claude Code, before and after the plan."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import compare
import corpus
import hosts
from cases import unpacked

HOST = "claude-code"
MODELS = ("claude-opus-5-6", "claude-sonnet-4-6")


@dataclass
class Trial:
    binary: Path
    cwd: Path
    env: hosts.Env
    model: str

    def predicted(self) -> Any:
        listings = compare.budget(self.binary, HOST, self.cwd, self.env, "--model", self.model)
        return next(listing for listing in listings if listing["target"] == "bundle:all")

    def observed(self) -> hosts.Listing:
        return hosts.listing(HOST, Path(self.env["HOME"]), self.env, "--model", self.model)

    def shorten(self, _: Any) -> None:
        flags = ["--host", HOST, "--model", self.model, "--select", "listing-over-budget", "--fix", "--unsafe-fixes"]
        subprocess.run([self.binary, "check", *flags], cwd=self.cwd, env=self.env, capture_output=True, check=False)

    def max_chars(self, listing: Any) -> None:
        """Gives each skill that is longer a description of just that length."""
        most = listing["plan"]["max_chars"]
        for entry in listing["entries"]:
            length = entry["full_cost"] - len(f"- {entry['label']}: \n")
            if entry["scope"] != "builtin" and entry["state"] != "hidden" and length > most:
                self.rewrite(entry, f"description: {'x' * most}")

    def manual(self, listing: Any) -> None:
        for entry in listing["entries"]:
            if entry["name"] in listing["plan"]["manual"]:
                self.rewrite(entry, "description: x\ndisable-model-invocation: true")

    def setting(self, listing: Any) -> None:
        setting, file = listing["plan"]["setting"], self.settings_file()
        file.write_text(json.dumps(json.loads(file.read_text()) | {setting["key"]: setting["value"]}))

    def settings_file(self) -> Path:
        return Path(self.env["HOME"]) / ".claude/settings.json"

    def rewrite(self, entry: Any, fields: str) -> None:
        name, file = entry["name"].partition(":")[2], self.cwd / entry["path"]
        if file.suffix == ".js":
            file.write_text(f"export const meta = {json.dumps({'name': name, 'description': fields.partition(': ')[2]})}")
        else:
            file.write_text(f"---\nname: {name}\n{fields}\n---\n")

    def differences(self) -> Iterator[tuple[str, str | None]]:
        listing, real = self.predicted(), self.observed()
        print(f"  {self.model}: {listing['budget']['needed']} of {listing['budget']['limit']}, {len(without_description(real))} without a description")
        yield self.model, compare.difference(real, compare.as_shown(listing))
        files = {self.cwd / entry["path"] for entry in listing["entries"] if entry["path"]} | {self.settings_file()}
        saved = {file: file.read_bytes() for file in files}
        for way in (self.max_chars, self.manual, self.shorten, self.setting):
            if listing["plan"] and listing["plan"][way.__name__]:
                way(listing)
                bare = without_description(self.observed())
                print(f"    after {way.__name__}: {len(bare)}")
                yield f"{self.model} after {way.__name__}", f"no description: {bare}" if bare else None
                for file, content in saved.items():
                    file.write_bytes(content)


def without_description(real: hosts.Listing) -> list[str]:
    bare = [entry["name"] for entry in real["expect"] if entry["description"] is None]
    return bare + [name for name, has_one in real["built_ins"].items() if not has_one]


def differences(repository: Path, binary: Path) -> Iterator[tuple[str, str | None]]:
    """The host reads a local marketplace in place, so one install serves every trial."""
    with unpacked(corpus.harmless_copy(repository)) as (cwd, env):
        plugins = [plugin for _, plugin, folder in corpus.local_plugins(cwd / ".claude-plugin/marketplace.json") if folder.is_dir()]
        names = [plugin.partition("@")[0] for plugin in plugins]
        (cwd / "skillfit.toml").write_text(f'[[bundles]]\nname = "all"\nplugins = {json.dumps(names)}\n')
        print(f"{repository.name}: {len(plugins)} plugins", flush=True)
        with hosts.home_with(HOST, plugins, cwd, env) as at_home:
            for model in MODELS:
                for name, difference in Trial(binary, cwd, at_home, model).differences():
                    yield f"{repository.name} on {name}", difference
