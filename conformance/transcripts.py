"""Records transcripts of the hosts that speak the chat completions API, by scripting their model."""

import json
import re
import sqlite3
import subprocess
from pathlib import Path
from typing import Any

import hosts
from cases import unpacked

Call = tuple[str, dict[str, Any]]

SKILLS = ["alpha", "beta", "gamma", "delta", "epsilon"]
LONGEST_KEPT = 400
TABLES = {"opencode": ("session_v2", "session_message"), "opencode-v1": ("session", "part")}


def script(host: str, root: Path) -> list[Call]:
    """Call beta, read gamma, cat delta; then search epsilon and read a skill that is gone, which are no uses."""
    read, key, shell = {
        "pi": ("read", "path", "bash"),
        "copilot": ("view", "path", "bash"),
        "opencode": ("read", "path", "shell"),
        "opencode-v1": ("read", "filePath", "bash"),
    }[host]
    call = {"copilot": "skill", "opencode": "id", "opencode-v1": "name"}.get(host)
    return [
        ("skill", {call: "beta"}) if call else (read, {key: f"{root}/beta/SKILL.md"}),
        (read, {key: f"{root}/gamma/SKILL.md"}),
        (shell, {"command": "cat .agents/skills/delta/SKILL.md", "description": "Show a file"}),
        (shell, {"command": "grep -l steps .agents/skills/epsilon/SKILL.md", "description": "Search"}),
        (read, {key: f"{root}/gone/SKILL.md"}),
    ]


def answer(calls: list[Call], request: Any) -> bytes:
    turn = sum(message["role"] == "tool" for message in request.get("messages", []))
    delta: dict[str, Any] = {"role": "assistant", "content": "Done."}
    if is_call := bool(request.get("tools")) and turn < len(calls):
        function = {"name": calls[turn][0], "arguments": json.dumps(calls[turn][1])}
        delta = {"role": "assistant", "tool_calls": [{"index": 0, "id": f"call_{turn}", "type": "function", "function": function}]}
    choices: list[dict[str, Any]] = [{"delta": delta, "finish_reason": None}, {"delta": {}, "finish_reason": "tool_calls" if is_call else "stop"}]
    chunks = [{"id": "stub", "object": "chat.completion.chunk", "created": 1, "model": "stub", "choices": [{"index": 0} | choice]} for choice in choices]
    return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"]).encode()


def without_prompts(value: Any) -> Any:
    """The hosts' own long texts are theirs, so only the listing of our skills is kept of them."""
    if isinstance(value, dict):
        return {key: "[cut]" if key in ("tools", "toolsAdded") else without_prompts(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_prompts(item) for item in value]
    if not isinstance(value, str) or (len(value) <= LONGEST_KEPT or "Follow the" in value[:LONGEST_KEPT]):
        return value
    ours = [entry for entry in re.findall(r"<skill>.*?</skill>", value, re.S) if any(f"The {name} skill" in entry for name in SKILLS)]
    return f"[cut]<available_skills>{''.join(ours)}</available_skills>" if ours else "[cut]"


def as_sql(database: Path, host: str) -> str:
    sessions, calls = TABLES[host]
    source, copy = sqlite3.connect(database), sqlite3.connect(":memory:")
    copy.execute(f"CREATE TABLE {sessions} (id TEXT, directory TEXT, time_created INTEGER)")
    copy.execute(f"CREATE TABLE {calls} (session_id TEXT, time_created INTEGER, data TEXT)")
    copy.executemany(f"INSERT INTO {sessions} VALUES (?, ?, ?)", source.execute(f"SELECT id, directory, time_created FROM {sessions}"))
    for session, time, data in source.execute(f"SELECT session_id, time_created, data FROM {calls}"):
        copy.execute(f"INSERT INTO {calls} VALUES (?, ?, ?)", (session, time, json.dumps(without_prompts(json.loads(data)))))
    return "\n".join(copy.iterdump()) + "\n"


def record(host: str) -> str:
    text = "---\nname: {0}\ndescription: The {0} skill.\n---\nFollow the {0} steps.\n"
    files: dict[str, Any] = {f"project/.agents/skills/{name}/SKILL.md": text.format(name) for name in SKILLS}
    with unpacked({"files": files | {"project/.git": {"git": True}}}) as (cwd, env):
        calls = script(host, cwd / ".agents/skills")
        server = hosts.start_stub([], lambda request: answer(calls, request))
        argv, extra = hosts.launch(host, f"http://127.0.0.1:{server.server_port}", env)
        argv[-1:] = {"pi": ["/skill:alpha"], "copilot": ["hi", "--allow-all-tools"], "opencode-v1": ["--command", "alpha"]}.get(host, ["hi"])
        subprocess.run(argv, cwd=cwd, env=env | extra, stdin=subprocess.DEVNULL, capture_output=True, timeout=180, check=True)
        server.shutdown()
        home = Path(env["HOME"])
        if host in TABLES:
            recording = as_sql(home / ".local/share/opencode/opencode.db", host)
        else:
            file = next(home.glob(".pi/agent/sessions/*/*.jsonl" if host == "pi" else ".copilot/session-state/*/events.jsonl"))
            recording = "".join(json.dumps(without_prompts(json.loads(line)), separators=(",", ":")) + "\n" for line in file.read_text().splitlines())
        return recording.replace(str(home), "/home/dev").replace(str(cwd.parent), "/home/dev")


def record_all(folder: Path) -> None:
    for host in ("pi", "copilot", *TABLES):
        (folder / f"{host}.{'sql' if host in TABLES else 'jsonl'}").write_text(record(host))
