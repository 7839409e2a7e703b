"""Cases made of real repositories. Only text that a host reads is taken, so it finds nothing to run."""

import base64
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import compare
import hosts
from cases import Case, unpacked

MOST_SKILLS = 200
ROOTS = {"claude-code": ".claude/skills", "copilot": ".github/skills"}
SETTINGS = {
    "claude-code": [{}, {"project/.claude/settings.json": '{"model": "claude-sonnet-4-6"}'}],
    "codex": [{}, {"home/.codex/config.toml": "features.omit_skill_descriptions = false\n"}],
}


def encoded(content: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(content).decode()}


def skill_cases(host: str, repository: Path) -> Iterator[Case]:
    """The repository's skills, side by side in one of the host's folders."""
    folders = {file.parent.name: file.parent for file in sorted(repository.rglob("SKILL.md"), reverse=True) if file.is_file()}
    files: dict[str, Any] = {"project/.git": {"git": True}}
    for name in sorted(folders)[:MOST_SKILLS]:
        parts = [part for part in ("SKILL.md", "agents/openai.yaml") if (folders[name] / part).is_file()]
        files |= {f"project/{ROOTS.get(host, '.agents/skills')}/{name}/{part}": encoded((folders[name] / part).read_bytes()) for part in parts}
    # An empty PATH fixes which of OpenClaw's built-in skills share its budget.
    env = {"PATH": "{{ROOT}}/bin"} if host == "openclaw" else {}
    for number, settings in enumerate(SETTINGS.get(host, [{}]) if folders else []):
        yield {"name": f"{repository.name}-{number}", "host": host, "files": files | settings, "env": env}


def without_commands(fields: dict[str, Any]) -> dict[str, Any]:
    runs = ("command", "headersHelper")
    return {key: "false" if key in runs and isinstance(value, str) and value else value for key, value in fields.items() if key != "modules"}


def harmless(file: Path) -> Any:
    if file.is_symlink():
        return {"symlink": os.readlink(file)}
    if file.suffix.lower() == ".md" or (file.suffix == ".js" and "workflows" in file.parts):
        return encoded(file.read_bytes())
    if file.parent.name != ".claude-plugin" and file.name not in ("hooks.json", "plugin.json"):
        return ""
    try:
        fields = json.loads(file.read_bytes(), object_hook=without_commands)
    except ValueError:
        return "{"
    # The host takes an official marketplace's name only from its maker's own repositories.
    if file.name == "marketplace.json" and "anthropic" in str(fields.get("owner")).lower():
        fields["name"] = "renamed"
    return json.dumps(fields)


def harmless_copy(repository: Path) -> Case:
    inside = [file for file in repository.rglob("*") if file.is_symlink() or file.is_file()]
    files = {f"project/{file.relative_to(repository)}": harmless(file) for file in inside if file.name != ".gitignore" and ".git" not in file.parts}
    return {"files": files | {"project/.git": {"git": True}}}


def local_plugins(market: Path) -> list[tuple[Path, str, Path]]:
    """Each as the marketplace's folder, `NAME@MARKETPLACE`, and its own folder."""
    folder = market.parent.parent
    try:
        fields = json.loads(market.read_text())
        local = [entry for entry in fields["plugins"] if isinstance(entry["source"], str)]
        return [(folder, f"{entry['name']}@{fields['name']}", (folder / entry["source"]).resolve()) for entry in local]
    except (ValueError, LookupError, TypeError):
        return []


def plugin_differences(repository: Path, binary: Path) -> Iterator[tuple[str, str | None]]:
    """For each Claude Code plugin: each that a marketplace offers, then each other that has a manifest."""
    if not any(repository.rglob(".claude-plugin")):
        return
    with unpacked(harmless_copy(repository)) as (cwd, env):
        offered = [plugin for market in sorted(cwd.rglob(".claude-plugin/marketplace.json")) for plugin in local_plugins(market)]
        listings = compare.budget(binary, "claude-code", cwd, env)
        for folder, plugin, _ in offered:
            real = hosts.listing_of_plugin("claude-code", plugin, folder, env)
            yield f"{repository.name} {plugin}", difference(real, listings, plugin.partition("@")[0])
        sources = {source for _, _, source in offered}
        for folder in sorted(manifest.parent.parent for manifest in cwd.rglob(".claude-plugin/plugin.json")):
            if folder.resolve() not in sources:
                real = hosts.listing_of_plugin("claude-code", None, folder, env)
                yield f"{repository.name} {folder.relative_to(cwd)}", difference(real, listings, folder.name)


def difference(real: hosts.Listing, listings: list[Any], name: str) -> str | None:
    """What a plugin's dependencies bring is left out. skillfit lists plugins that bring the same only once, so any listing may match."""
    if not real["expect"]:
        return compare.difference(real, compare.of_plugin(listings, name))
    prefixes = [entry["name"].partition(":")[0] for entry in real["expect"]]
    prefix = name if name in prefixes else prefixes[0]
    own = real | {"expect": [entry for entry in real["expect"] if entry["name"].startswith(f"{prefix}:")]}
    predicted = [compare.as_shown(listing) for listing in listings if listing["target"].startswith("plugin:")]
    return None if any(one["expect"] == own["expect"] for one in predicted) else compare.difference(own, compare.of_plugin(listings, name))
