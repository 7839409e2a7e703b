"""Random plugins, marketplaces and packages: each documented field, in right and in wrong forms."""

import json
from collections.abc import Iterator
from random import Random
from typing import Any

from cases import Case, skill

JUNK: list[Any] = [None, True, 1, -1, 1.5, "", "x", "a b", "./x", "./x.md", "./x.json", ".", "https://x.test", [], ["x"], ["./x"], [1], [{}], {}, {"a": 1}]
GIT = {"project/.git": {"git": True}}

OPTION = {"type": "string", "title": "Tone", "description": "How it reads", "default": "warm", "options": ["warm", "dry"]}
HOOKS = {event: [{"matcher": "Nothing", "hooks": [{"type": "command", "command": "true", "timeout": 5}]}] for event in ("PreToolUse", "Stop")}
MONITORS = [{"name": "watch", "command": "true", "description": "Watches", "when": "on-skill-invoke:none"}]
ABOUT = {
    "version": "1.2.0", "description": "A kit", "author": {"name": "Team", "email": "team@x.test"}, "homepage": "https://x.test", "repository": "x",
    "license": "MIT", "keywords": ["kit"],
}
CLAUDE_FIELDS = ABOUT | {
    "$schema": "x", "displayName": "Kit", "metadata": {"a": 1}, "settings": {}, "userConfig": {"tone": OPTION}, "channels": [{"server": "chat"}],
    "agents": ["./agents/pilot.md"], "hooks": HOOKS, "outputStyles": "./styles", "experimental": {"themes": "./themes", "monitors": MONITORS},
    "mcpServers": {"chat": {"command": "/absent", "args": ["a"], "env": {"A": "b"}}, "web": {"type": "http", "url": "http://127.0.0.1:9", "headers": {}}},
    "lspServers": {"go": {"command": "absent", "extensionToLanguage": {".go": "go"}, "startupTimeout": 5}}, "category": "tools", "tags": ["kit"],
}
CODEX_FIELDS = ABOUT | {
    "mcpServers": "./.mcp.json", "apps": "./.app.json", "hooks": "./hooks.json",
    "interface": {"displayName": "Kit", "websiteURL": "https://x.test", "capabilities": ["Read"], "screenshots": ["./a.png"], "defaultPrompt": ["Go"]},
}
PORTABLE_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"

SKILL_FOLDERS = ["skills/tide", "skills/Knot", "skills/deep/buoy", "skills/a b", "extra/sail", "extra/mast", "solo", "."]
SKILL_PATHS = [
    "./skills", "./skills/", "./skills/tide", "./extra", "./extra/sail", "./solo", "./", ".", "./gone", "./solo/SKILL.md", "./extra/*", "./skills/deep",
]
COMMAND_FILES = ["commands/ship", "commands/Bail", "commands/git/push", "commands/git-log", "orders/row", "orders/fast/turn", "about"]
COMMAND_PATHS = ["./commands", "./commands/ship.md", "./orders/", "./orders/row.md", "./about.md", "./gone.md", "./orders/fast"]
WRONG_PATHS = ["skills", "../other", "./../other", "/abs", "./extra\\sail"]


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each list or object in `value`, with each of its keys."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def spoiled(r: Random, fields: Any, chance: float) -> Any:
    """A copy in which, by this chance, one value is wrong or missing."""
    fields = json.loads(json.dumps(fields))
    if fields and r.random() < chance:
        holder, key = r.choice(list(places(fields)))
        if r.random() < 0.2:
            del holder[key]
        else:
            holder[key] = r.choice(JUNK)
    return fields


def saved(r: Random, fields: Any) -> str:
    text = json.dumps(fields, indent=2)
    return r.choice([text] * 40 + ["\ufeff" + text, text.replace("\n", "\r\n"), text[:-2] + ",\n}", ""])


def some(r: Random, fields: dict[str, Any], share: float) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if r.random() < share}


def paths(r: Random, choices: list[str]) -> Any:
    picked = r.sample(choices, r.randint(0, 3)) + [r.choice(WRONG_PATHS)] * (r.random() < 0.06)
    return picked[0] if picked and r.random() < 0.3 else picked


def page(r: Random, name: str) -> str:
    head = [f"description: Does {name}."] * 5 + [
        f"name: {name}-alias\ndescription: Does {name}.", "when_to_use: When asked", "model: haiku", "description: Off.\ndisable-model-invocation: true",
    ]
    return f"---\n{r.choice(head)}\n---\n{r.choice(['Steps.'] * 4 + ['Take $ARGUMENTS.', 'See @notes.', ''])}\n"


def contents(r: Random, plugin: str) -> dict[str, Any]:
    files: dict[str, Any] = {"agents/pilot.md": skill("pilot")}
    share = r.choice([0.3, 0.6, 0.9])
    files |= {f"{folder}/SKILL.md": page(r, f"{plugin}{at}") for at, folder in enumerate(SKILL_FOLDERS) if r.random() < share}
    files |= {f"{stem}.md": page(r, f"{plugin}-{stem[-3:]}") for stem in COMMAND_FILES if r.random() < share}
    for stem in r.sample(["workflows/sweep", "workflows/audit", "flows/chart"], r.choice([0, 0, 1, 3])):
        files[f"{stem}.js"] = f"export const meta = {{ name: '{stem[-5:]}', description: `Runs {stem}`, whenToUse: \"{r.choice(['', 'Weekly'])}\" }}\n"
    links = {"skills/linked": "../solo", "commands/linked.md": "../about.md"}
    return files | {link: {"symlink": target} for link, target in links.items() if r.random() < 0.1}


def claude_components(r: Random, share: float) -> dict[str, Any]:
    commands = {
        "row": {"source": "./orders/row.md"}, "about": {"source": "./about.md", "description": "Tells"}, "hi": {"content": "Greet", "description": "Greets"},
        "bare": {"content": "Greet"}, "ship": {"source": "./commands/ship.md", "description": "Ships"},
    }
    components = {"skills": paths(r, SKILL_PATHS), "commands": r.choice([paths(r, COMMAND_PATHS), some(r, commands, 0.5)])}
    return some(r, components, share) | some(r, {"workflows": paths(r, ["./flows", "./workflows/audit.js", "./gone"])}, share / 3)


def claude_plugin(r: Random, name: str, root: str, others: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its entry in the marketplace, and its files from there."""
    folder = r.choice([f"plugins/{name}"] * 3 + [""])
    source = r.choice([f"./{folder}"] * 12 + [folder or ".", f"./{folder}/"] + [name if folder else "."] * 4 * bool(root))
    needed = r.choice([*others, "absent"])
    depends = {"dependencies": [r.choice([needed, f"{needed}@shop", {"name": needed, "version": r.choice(["^1", "~1.2", ">=2", "1.2.0"])}])]}
    entry = some(r, CLAUDE_FIELDS, 0.08) | claude_components(r, 0.3) | some(r, {"strict": r.random() < 0.4}, 0.25)
    files = contents(r, name)
    if r.random() < 0.75:
        manifest = {"name": r.choice([name] * 8 + [f"{name}-kit"])} | some(r, CLAUDE_FIELDS, 0.2) | claude_components(r, 0.4) | some(r, depends, 0.15)
        files[".claude-plugin/plugin.json"] = saved(r, spoiled(r, manifest, 0.4))
    if r.random() < 0.1:
        files["plugin.json"] = saved(r, spoiled(r, {"name": name} | claude_components(r, 0.5), 0.3))
    if r.random() < 0.15:
        files["hooks/hooks.json"] = saved(r, spoiled(r, {"hooks": HOOKS}, 0.7))
    return {"name": name, "source": source} | spoiled(r, entry, 0.2), {f"{folder or '.'}/{path}": file for path, file in files.items()}


def claude_code(r: Random) -> Case:
    """Either one plugin that the host's own commands install, or several that the settings enable."""
    is_install = r.random() < 0.4
    names = ["boat"] if is_install else r.sample(["boat", "dock", "oar"], r.randint(1, 3))
    root = r.choice(["", "", "./plugins", "plugins"])
    entries, files = [{"name": "base", "source": "./base", "version": "1.2.0"}], {"base/README.md": ""}
    for name in names:
        entry, own = claude_plugin(r, name, root, [*names, "base", "base"])
        entries, files = [*entries, entry], files | own
    about = spoiled(r, {"owner": {"name": "Team"}, "description": "A shop"} | ({"metadata": {"pluginRoot": root}} if root else {}), 0.08)
    files[".claude-plugin/marketplace.json"] = saved(r, {"name": "shop", "plugins": entries} | about) or "{}"
    if is_install:
        return {"host": "claude-code", "install": "boat@shop", "files": GIT | {f"project/{path}": file for path, file in files.items()}}
    known = {"source": {"source": "directory", "path": "{{ROOT}}/shop"}, "installLocation": "{{ROOT}}/shop", "lastUpdated": "2026-01-01T00:00:00Z"}
    personal = {
        "home/.claude/settings.json": json.dumps({"enabledPlugins": {f"{name}@shop": r.random() < 0.95 for name in [*names, "base"]}}),
        "home/.claude/plugins/known_marketplaces.json": json.dumps({"shop": known}),
    }
    own = {f"project/.claude/{path}": file for path, file in contents(r, "own").items() if r.random() < 0.3}
    return {"host": "claude-code", "files": GIT | personal | own | {f"shop/{path}": file for path, file in files.items()}}


def codex(r: Random) -> Case:
    """Either a plugin that the host's own commands install, or one that lies in its cache."""
    files = contents(r, "boat")
    own = {"name": "boat"} | some(r, CODEX_FIELDS, 0.3) | some(r, {"skills": paths(r, SKILL_PATHS), "commands": paths(r, COMMAND_PATHS)}, 0.4)
    portable = {"$schema": PORTABLE_SCHEMA, "name": "boat"} | some(r, ABOUT | {"extensions": {"com.openai": {"interface": {"displayName": "Kit"}}}}, 0.3)
    forms = {".codex-plugin/plugin.json": own, "plugin.json": portable, ".claude-plugin/plugin.json": own, ".cursor-plugin/plugin.json": own}
    for path in r.choices(list(forms), [6, 3, 1, 1], k=r.choice([1, 1, 2])):
        files[path] = saved(r, spoiled(r, forms[path], 0.3))
    config = "features.omit_skill_descriptions = false\n"
    if r.random() < 0.5:
        cached = {f"home/.codex/plugins/cache/shop/boat/1.0.0/{path}": file for path, file in files.items()}
        return {"host": "codex", "files": GIT | cached | {"home/.codex/config.toml": config + '[plugins."boat@shop"]\nenabled = true\n'}}
    source = r.choice(["./plugins/boat"] * 12 + ["plugins/boat"])
    about = {"policy": {"installation": "AVAILABLE", "authentication": "ON_INSTALL"}, "category": "Tools"}
    entry = {"name": "boat", "source": r.choice([source, {"source": "local", "path": source}])} | spoiled(r, about, 0.1)
    market = {"project/.agents/plugins/marketplace.json": json.dumps({"name": "shop", "plugins": [entry]})}
    return {"host": "codex", "install": "boat@shop", "files": GIT | market | {f"project/plugins/boat/{path}": file for path, file in files.items()}}


def pi(r: Random) -> Case:
    globs = ["skills", "extra/*", "**/SKILL.md", "!tide", "!extra/*", "-extra/sail", "+extra/sail", "sail", "skills/*/SKILL.md", "./solo", "./gone", "."]
    globs += ["**/deep/**"]
    files: dict[str, Any] = {}
    packages: list[Any] = []
    for name in ("boat", "dock", "oar"):
        files |= {f"{name}/{folder}/SKILL.md": skill(f"{name}{at}") for at, folder in enumerate(SKILL_FOLDERS[:-1]) if at == 0 or r.random() < 0.7}
        declared = some(r, {"skills": paths(r, globs), "prompts": []}, 0.7)
        files[f"{name}/package.json"] = saved(r, {"name": name, "pi": spoiled(r, declared, 0.15)})
        filters = some(r, {"skills": r.sample(globs, r.randint(0, 2)), "themes": []}, 0.6) | some(r, {"autoload": False}, 0.1)
        packages.append(r.choice([f"{{{{ROOT}}}}/{name}", {"source": f"{{{{ROOT}}}}/{name}"} | filters]))
    settings = {"home/.pi/agent/settings.json": packages[:2], "project/.pi/settings.json": packages[r.randint(1, 3) :]}
    return {"host": "pi", "files": GIT | files | {path: json.dumps({"packages": chosen}) for path, chosen in settings.items()}}
