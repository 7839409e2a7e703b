"""Finds which rules of Claude Code's own settings schema void a settings file when they are broken."""

import json
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from random import Random
from typing import Any

import hosts
from cases import Case, skill, unpacked
from random_plugins import HOOKS, spoiled

Schema = dict[str, Any]
# Makes whole settings of a value at one place in them.
Place = Callable[[Any], dict[str, Any]]

SAMPLES: dict[str, Any] = {"null": None, "boolean": True, "number": 1, "string": "x", "array": [], "object": {}}
LAYERS = ("settings.json", "settings.local.json")
# The host takes these too, though its schema does not say so.
UNLISTED_WORDS = {"dontAsk": ["manual"]}
# `skillOverrides` shows whether a file counts, so it cannot be tried. `hooks` has rules of its own, in hooks.rs.
NOT_TRIED = ("skillOverrides", "hooks")
# A right value for one of these keeps the host from asking the stub, or changes its listing in ways of its own.
NOT_DRAWN = re.compile(r"Helper|^aws|^gcp|^force|Model|^model|^agent$|Version$|^processWrapper|^allowedProviders|^strictPlugin|^skillOverrides")


@cache
def published() -> Schema:
    """The host gives its schema to the model when it is asked to change its settings."""
    with unpacked({"files": {}}) as (cwd, env):
        text = hosts.request_text("claude-code", cwd, env, prompt="/update-config now")
    schema: Schema = json.JSONDecoder().raw_decode(text, text.rindex("{", 0, text.index("json-schema.org")))[0]
    return schema


def are_void(settings: list[dict[str, Any]]) -> list[bool]:
    """Each file turns one skill off, which stays listed if the file is void."""
    files = {}
    for at, one in enumerate(settings):
        files[f"project/.claude/{LAYERS[at]}"] = json.dumps(one | {"skillOverrides": {f"s{at}": "off"}})
        files[f"project/.claude/skills/s{at}/SKILL.md"] = skill(f"s{at}")
    try:
        with unpacked({"files": files}) as (cwd, env):
            listed = [entry["name"] for entry in hosts.listing("claude-code", cwd, env)["expect"]]
    except ChildProcessError:
        # A setting has stopped the host, so its file counts.
        return [False] if len(settings) == 1 else [are_void([one])[0] for one in settings]
    return [f"s{at}" in listed for at in range(len(settings))]


def voiding(place: Place, values: dict[str, Any]) -> set[str]:
    names = list(values)
    batches = [[place(values[name]) for name in names[at : at + len(LAYERS)]] for at in range(0, len(names), len(LAYERS))]
    verdicts = [verdict for batch in batches for verdict in are_void(batch)]
    return {name for name, is_void in zip(names, verdicts, strict=True) if is_void}


def choices(schema: Schema) -> list[Schema]:
    return [choice for choice in schema.get("anyOf") or schema.get("oneOf") or [] if "not" not in choice]


def words(schema: Schema) -> list[Any]:
    listed = [schema["const"]] if "const" in schema else schema.get("enum", [])
    return listed + [extra for word in listed for extra in UNLISTED_WORDS.get(word, [])]


def types(schema: Schema) -> list[str]:
    if choices(schema):
        return [kind for choice in choices(schema) for kind in types(choice)]
    return [schema["type"].replace("integer", "number")] if "type" in schema else list(SAMPLES)


def example(schema: Schema) -> Any:
    """The least value that the schema allows."""
    if choices(schema):
        return example(choices(schema)[0])
    if words(schema):
        return words(schema)[0]
    kind = types(schema)[0]
    if kind == "object":
        return {key: example(schema["properties"][key]) for key in schema.get("required", [])}
    if kind == "array":
        return [example(schema.get("items", {}))] * schema.get("minItems", 0)
    if kind == "number":
        return max(schema.get("minimum", 1), 1)
    if schema.get("format") == "uri":
        return "https://example.test"
    if kind == "string":
        return next((text for text in ("x", "/x", "x.test") if re.search(schema.get("pattern", ""), text)), "x")
    return SAMPLES[kind]


def breaches(schema: Schema) -> dict[str, Any]:
    """For each rule but the type, a value that breaks it alone."""
    made: dict[str, Any] = {"minLength": "", "format": "x", "pattern": "?? ??", "exclusiveMinimum": schema.get("exclusiveMinimum")}
    made |= {"minimum": schema.get("minimum", 0) - 1, "maximum": schema.get("maximum", 0) + 1}
    found = {rule: value for rule, value in made.items() if rule in schema}
    if words(schema):
        found["enum"] = "unlisted" if types(schema) == ["string"] else 7
    if schema.get("type") == "integer":
        found["integer"] = example(schema) + 0.5
    if schema.get("additionalProperties") is False:
        found["additionalProperties"] = example(schema) | {"unlisted": 1}
    for key in schema.get("required", []):
        found[f"without {key}"] = {other: value for other, value in example(schema).items() if other != key}
    return found


def enforced(schema: Schema, place: Place) -> Schema:
    """Empty if the host forgives anything at this place."""
    refused = voiding(place, {kind: value for kind, value in SAMPLES.items() if kind not in types(schema)})
    if not refused:
        return {}
    forgiven = [kind for kind in SAMPLES if kind not in refused and kind not in types(schema)]
    allowed = [of_one_type(choice, place) for choice in choices(schema) or [schema]] + [{"type": kind} for kind in forgiven]
    return allowed[0] if len(allowed) == 1 else {"anyOf": allowed}


def of_one_type(schema: Schema, place: Place) -> Schema:
    if choices(schema):
        return {"anyOf": [of_one_type(choice, place) for choice in choices(schema)]}
    if "type" not in schema:
        return {}
    broken = voiding(place, breaches(schema))
    kept = {"type": "integer" if "integer" in broken else types(schema)[0]} | {rule: schema[rule] for rule in schema if rule in broken}
    kept["enum"] = words(schema) if "enum" in broken else []
    kept["required"] = [key for key in schema.get("required", []) if f"without {key}" in broken]
    if "items" in schema:
        kept["items"] = enforced(schema["items"], lambda item: place([item]))

    def member(key: str, inner: Schema) -> Schema:
        return enforced(inner, lambda value: place(example(schema) | {key: value}))

    kept["properties"] = {key: rules for key, inner in schema.get("properties", {}).items() if (rules := member(key, inner))}
    if schema.get("additionalProperties"):
        kept["additionalProperties"] = member("any", schema["additionalProperties"])
    return {rule: value for rule, value in kept.items() if value not in ([], {})}


def observe() -> str:
    """The text of settings.schemas.json, with a line for each key."""
    keys = published()["properties"]

    def rules_of(key: str) -> Schema:
        return {} if key in NOT_TRIED else enforced(keys[key], lambda value: {key: value})

    with ThreadPoolExecutor(2) as pool:
        found = dict(zip(keys, pool.map(rules_of, keys), strict=True))
    found["skillOverrides"] = {"type": "object", "additionalProperties": {"type": "string", "enum": words(keys["skillOverrides"]["additionalProperties"])}}
    lines = [f"{json.dumps(key)}: {json.dumps(rules)}" for key, rules in sorted(found.items()) if rules]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def filled(r: Random, schema: Schema) -> Any:
    """A right value with some of its optional parts."""
    if choices(schema):
        return filled(r, r.choice(choices(schema)))
    if "items" in schema:
        return [filled(r, schema["items"])]
    if "properties" not in schema:
        return r.choice(words(schema) or [example(schema)])
    optional = r.sample(list(schema["properties"]), min(2, len(schema["properties"])))
    return example(schema) | {key: filled(r, schema["properties"][key]) for key in optional}


def random_case(r: Random) -> Case:
    """Each of three files sets some keys, mostly with one value wrong, and turns a skill off unless it is void."""
    keys = published()["properties"]
    files = {}
    for at, path in enumerate(["home/.claude/settings.json", *(f"project/.claude/{name}" for name in LAYERS)]):
        drawn = r.sample([key for key in keys if not NOT_DRAWN.search(key)], 2) + r.sample(["hooks", "permissions", "statusLine", "env"], 1)
        settings = spoiled(r, {key: HOOKS if key == "hooks" else filled(r, keys[key]) for key in drawn}, 0.8)
        files[path] = json.dumps(settings | {"skillOverrides": {f"s{at}": "off"}})
        files[f"project/.claude/skills/s{at}/SKILL.md"] = skill(f"s{at}")
    return {"host": "claude-code", "files": files}
