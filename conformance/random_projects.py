"""Random projects: skills with odd text, frontmatter, links and settings, often at the edge of a budget."""

import base64
import json
import posixpath
from random import Random
from typing import Any

import compare
from cases import Case
from hosts import CLAUDE_BUILT_INS

WORDS = "audit build cache deploy export format graph index lint merge notes parse query release schema trace when the a for with CSV logs".split()
SIGNS = ["logs,", "files.", "(fast)", "&", "it's", '"quoted"', "#tag", "a:b"]
WIDE = ["café", "naïve", "数据", "検索", "проверка", "🙂", "🚀", "—", "ü"]
ODD = [
    *WIDE, "한국어", "Ａ１", "ｶﾀｶﾅ", "e\u0301", "हिन्दी", "தமிழ்", "น้ำที่", "مرحبا", "می\u200cخواهم", "…", "→", "“so”", "✅", "❤", "⚠\ufe0f",
    "👍🏽", "🇯🇵", "1\ufe0f\u20e3",
    "👨\u200d👩\u200d👧", "👩🏽\u200d💻", "𝐀𝐁", "<file>", "->", "a\nb", "a\n\nb", "a\tb", "a\u200bb", "soft\xadly", "a\xa0b", "a\u3000b", "a  b",
]
EXTRA_FIELDS = [
    "disable-model-invocation: true", "disable-model-invocation: yes", "license: MIT", "metadata:\n  short-description: Brief", "argument-hint: [a] [b]",
    "allowed-tools: Read, Grep", "metadata:", 'metadata: {"team": "x"}', "# a comment", "when_to_use: never: really", "paths: *.rs", "metadata: text",
    "tags:\n  - one\n  - two", "description: twice", "metadata:\n  name: inner",
]

CLAUDE_BUDGET = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
CLAUDE_MODELS = ["opus", "sonnet", "haiku", "fable", "sonnet[1m]", "claude-opus-4-7", "claude-opus-4-6", "claude-sonnet-4-6", "claude-sonnet-4-6[1m]", "house"]
CLAUDE_LAYERS = ["home/.claude/settings.json", "project/.claude/settings.json", "project/.claude/settings.local.json"]

CODEX_MODELS = ["gpt-6.3-astra", "gpt-6.2-sol", "gpt-6-luna", "gpt-5.5", "gpt-daybreak-red-latest", "house", "acme/gpt-6.1-sol", "gpt-6.2-sol-preview"]
CODEX_POLICIES = [
    *(f"policy:\n  allow_implicit_invocation: {value}\n" for value in ("false", "false", "False", "true", '"false"', "no")),
    "interface:\n  display_name: Shown\n", "policy:\n  products: [chatgpt]\n", "policy:\n  products: [codex]\n",
    "interface:\n  short_description: a: b\npolicy:\n  allow_implicit_invocation: false\n",
]
OPENCLAW_GATES = [
    '{"openclaw": {"requires": {"bins": ["absent"]}}}', '{"openclaw": {"os": ["darwin"]}}', '{"clawdbot": {"requires": {"env": ["ABSENT"]}}}',
    '{"openclaw": {"always": true, "requires": {"bins": ["absent"]}}}', '{openclaw: {emoji: "x",},}', "\n  openclaw:\n    requires:\n      config: [a.b]",
]


def prose(r: Random, length: int, odd_words: list[str], share: float) -> str:
    text = r.choice(WORDS).capitalize()
    while len(text) < length:
        text += " " + r.choice(odd_words if r.random() < share else WORDS)
    return text


def messy_skill(r: Random, name: str, text: str, mess: float, extras: list[str]) -> Any:
    """Frontmatter as people write it. `mess` is the share of parts that are not plain."""
    a, b = text[: len(text) // 2].strip() or "x", text[len(text) // 2 :].strip()
    values = [
        json.dumps(text, ensure_ascii=False), f"'{text}'", f">\n  {a}\n  {b}", f"|-\n  {a}: x\n\n  {b}", f"{a}\n  {b}", f"{a}: {b}", f"{a}: it's {b} # note",
        f"{a} #{b}", f"{a}:", f"{a}: x\n  {b}", f"[{a}] {b}", f"`{a}` {b}", f"@{text}", f"{a}  \t \u00a0{b}", f'"{a}" {b}', f"*{a}* {b}", "", "null", "42",
        f"[{a}]", f"{{{a}: b}}", f"|\n  {a}\n  {b}", f"{a} <{b}> & more",
    ]
    names = ["", "name:", f"name: {name.upper()}", f'name: "{name}  two"', "name: shared", "name: " + "n" * r.choice([64, 65])]
    rows = [r.choice(names) if r.random() < mess else f"name: {name}", f"description: {r.choice(values) if r.random() < mess else text}"]
    rows += [r.choice(extras)] * (r.random() < mess)
    r.shuffle(rows)
    file = "---\n" + "\n".join(filter(None, rows)) + "\n---\nSteps.\n"
    invalid = {"base64": base64.b64encode(file.encode() + b"\xff").decode()}
    saved_oddly = [file.replace("\n", "\r\n"), "\ufeff" + file, "\n" + file, file.replace("---\n", "--- \n"), file[4:], invalid]
    return r.choice(saved_oddly) if r.random() < mess / 3 else file


def scatter(r: Random, roots: list[str], count: int, extras: list[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """Skills in and below `roots`, some by links. Returns the files, and each skill's real folder."""
    files: dict[str, Any] = {}
    folders = {}
    longest, share, mess = r.choice([40, 200, 600, 1200]), r.choice([0, 0, 0.1, 0.6]), r.choice([0, 0.1, 0.5])
    for number in range(count):
        name = f"{r.choice(WORDS)}-{r.choice([*WORDS, 'café']) * r.choice([1, 1, 1, 4])}{number}"
        nest = r.choice([""] * 12 + ["group/", "group/sub/", ".hidden/", "a/b/c/d/e/", "a/b/c/d/e/f/"])
        folder = f"{r.choice(roots)}/{nest}{name}"
        if r.random() < 0.08 and "plugins" not in folder:
            part = r.choice(["", "", "/SKILL.md"])
            files[folder + part] = {"symlink": posixpath.relpath(f"project/library/{name}{part}", posixpath.dirname(folder + part))}
            folder = f"project/library/{name}"
        files[f"{folder}/SKILL.md"] = messy_skill(r, name, prose(r, r.randint(2, longest), WIDE, share), mess, extras)
        folders[name] = folder
    return files, folders


def claude_layer(r: Random, names: list[str]) -> dict[str, Any]:
    states = ["on", "name-only", "name-only", "user-invocable-only", "off"]
    chances: list[tuple[float, str, Any]] = [
        (0.25, "skillListingBudgetFraction", r.choice([0.002, 0.005, 0.02, 0.05, r.randint(1, 200) / 10000, 0, "0.02"])),
        (0.12, "skillListingMaxDescChars", r.choice([r.randint(1, 60), r.randint(60, 900), 250, 1024, 4000, 99.5])),
        (0.35, "skillOverrides", {name: r.choice(states) for name in r.sample(names, r.randint(1, len(names) // 3))}),
        (0.07, "disableBundledSkills", r.random() < 0.8),
        (0.3, "model", r.choice(CLAUDE_MODELS)),
    ]
    return {key: value for chance, key, value in chances if r.random() < chance}


def claude_code(r: Random) -> Case:
    count = r.choice([r.randint(0, 6), r.randint(3, 15), r.randint(10, 40), r.randint(40, 150)])
    share, typical = r.choice([0, 0, 0.05, 0.3, 0.9]), r.choice([40, 120, 300, 700])
    files, names = {}, list(CLAUDE_BUILT_INS)
    for number in range(count):
        name = r.choice([*WORDS, "Fix", "漢字", "é"]) + r.choice("--_.") + str(number)
        fields: dict[str, Any] = {"name": r.choice([name, name, f"alias-{number}"])} if r.random() < 0.6 else {}
        fields["description"] = prose(r, r.randint(1450, 1700) if r.random() < 0.04 else r.randint(1, 2 * typical), ODD + SIGNS, share)
        fields |= {"when_to_use": prose(r, r.randint(1, typical), ODD, share)} if r.random() < 0.2 else {}
        fields |= {"disable-model-invocation": True} if r.random() < 0.04 else {}
        head = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
        files[f"{'home' if r.random() < 0.15 else 'project'}/.claude/skills/{name}/SKILL.md"] = f"---\n{head}---\nSteps.\n"
        names.append(name)
    files |= {path: json.dumps(claude_layer(r, names)) for path in CLAUDE_LAYERS}
    if r.random() < 0.45:
        # Each use is so old that its weight no longer depends on the date.
        used = r.sample(names, r.randint(1, len(names) // 2))
        usage = {name: {"usageCount": r.choice([1, 2, r.randint(1, 99)]), "lastUsedAt": r.randint(1_700_000_000, 1_750_000_000) * 1000} for name in used}
        files["home/.claude.json"] = json.dumps({"skillUsage": usage})
    env = {name: "1" for name in ("CLAUDE_CODE_DISABLE_1M_CONTEXT", "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS") if r.random() < 0.06}
    case: Case = {"host": "claude-code", "files": files, "env": env}
    if r.random() < 0.5:
        env[CLAUDE_BUDGET] = str(r.randint(1, 7000 + count * typical))
        # What the host then takes is a budget that fits exactly.
        if size := compare.observed(case)["size"]:
            env[CLAUDE_BUDGET] = str(size - r.randint(0, 1))
    return case


def codex(r: Random) -> Case:
    cwd = r.choice(["project"] * 3 + ["project/app", "project/packages/" + "deep" * r.randint(1, 30)])
    others = ["project/.codex/skills", "home/.agents/skills", "home/.codex/skills", "project/.claude/skills", f"{cwd}/.agents/skills", f"{cwd}/.codex/skills"]
    plugins = {f"home/.codex/plugins/cache/shop/{name}/1.0.0": name for name in r.sample(["kit", "tools"], r.choice([0, 0, 0, 1, 2]))}
    roots = ["project/.agents/skills", *r.sample(others, r.randint(0, 6)), *(f"{plugin}/skills" for plugin in plugins)]
    files, folders = scatter(r, roots, r.choice([1, 2, 4, 6, 10, 15, 25, 40, 70]), EXTRA_FIELDS)
    files |= {f"{plugin}/.codex-plugin/plugin.json": json.dumps({"name": name}) for plugin, name in plugins.items()}
    files |= {f"{folder}/agents/openai.yaml": r.choice(CODEX_POLICIES) for folder in folders.values() if r.random() < 0.1}
    files |= {"project/.git": {"git": True}} if r.random() < 0.8 else {}
    files |= {f"project/.{r.choice(['claude', 'codex'])}-plugin/plugin.json": '{"name": "repo"}'} if r.random() < 0.08 else {}
    tables = [f'[plugins."{name}@shop"]\nenabled = {r.choice(["true"] * 4 + ["false"])}' for name in plugins.values()]
    for name, folder in folders.items():
        selector = r.choice([f'name = "{name}"', f'path = "{{{{ROOT}}}}/{folder}/SKILL.md"', f'path = "{{{{ROOT}}}}/{folder}"'])
        tables += [f"[[skills.config]]\n{selector}\nenabled = {r.choice(['false', 'false', 'true'])}"] * (r.random() < 0.1)
    tokens = r.randint(1, 60 + len(folders) * r.choice([15, 60, 200]))
    settings = [r.choice([f"skills.max_context_tokens = {tokens}"] * 4 + [f"model_context_window = {max(tokens * 50, 20_000)}", ""])]
    settings += ["features.omit_skill_descriptions = false"] * (r.random() < 0.7)
    if r.random() < 0.15:
        files["project/.codex/config.toml"], settings = "\n".join(settings), []
        tables += ['[projects."{{ROOT}}/project"]\ntrust_level = "trusted"'] * (r.random() < 0.8)
    settings += [f'model = "{r.choice(CODEX_MODELS)}"'] + ["skills.bundled.enabled = false"] * (r.random() < 0.2)
    return {"host": "codex", "cwd": cwd, "files": files | {"home/.codex/config.toml": "\n".join(settings + tables) + "\n"}}


def gemini(r: Random) -> Case:
    roots = ["project/.gemini/skills", "project/.agents/skills", "home/.gemini/skills", "home/.agents/skills"]
    files, folders = scatter(r, r.sample(roots, r.randint(1, 4)), r.choice([5, 20, 60]), EXTRA_FIELDS)
    for place in r.sample(["home", "project"], r.randint(0, 2)):
        files[f"{place}/.gemini/settings.json"] = json.dumps({"skills": {"disabled": [r.choice([name, name.upper()]) for name in r.sample(list(folders), 2)]}})
    return {"host": "gemini", "files": files}


def openclaw(r: Random) -> Case:
    roots = ["project/skills", "project/.agents/skills", "home/.agents/skills", "home/.openclaw/skills"]
    extras = EXTRA_FIELDS + [f"metadata: {gates}" for gates in OPENCLAW_GATES]
    files, folders = scatter(r, r.sample(roots, r.randint(1, 4)), r.choice([10, 40, 90, 180]), extras)
    skills: dict[str, Any] = {"entries": {name: {"enabled": False} for name in r.sample(list(folders), 2)}}
    skills |= {"limits": {"maxSkillsPromptChars": r.randint(500, 30_000)}} if r.random() < 0.5 else {}
    # An empty PATH fixes which of its built-in skills share the budget.
    return {"host": "openclaw", "env": {"PATH": "{{ROOT}}/bin"}, "files": files | {"home/.openclaw/openclaw.json": json.dumps({"skills": skills})}}
