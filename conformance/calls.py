"""What Claude Code makes of a body when its skill is called: it refuses a command, replaces an argument, or neither."""

import subprocess
from typing import Any

import hosts
from cases import Case, unpacked

ARGUMENT = "ARGUMENTWORD"
SCRIPT = {"text": "#!/bin/sh\n", "mode": "755"}


def outcome(call: Case) -> str:
    skill = f"---\ndescription: Tides\n{call.get('frontmatter', '')}---\n{call['body']}\nEND_OF_BODY\n"
    files = {"project/.git/": {"git": True}, "project/.claude/skills/tides/SKILL.md": skill, "project/tide.sh": SCRIPT}
    bodies: list[Any] = []
    with unpacked({"files": files}) as (cwd, env):
        server = hosts.start_stub(bodies)
        argv, extra = hosts.launch("claude-code", f"http://127.0.0.1:{server.server_port}", env)
        command = [*argv[:-1], "/tides" + f" {ARGUMENT}" * 10, "--output-format", "stream-json", "--verbose"]
        run = subprocess.run(command, cwd=cwd, env=env | extra, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60, check=False)
        server.shutdown()
        server.server_close()
    if "permission check failed" in run.stdout:
        return "refused"
    sent = next((text for text in hosts.strings(bodies) if "END_OF_BODY" in text), None)
    if sent is None:
        raise ChildProcessError(f"the skill did not load: {run.stdout[-400:]}")
    return "replaced" if ARGUMENT in sent.partition("END_OF_BODY")[0] else "intact"


def difference(call: Case) -> str | None:
    now = outcome(call)
    return None if now == call["outcome"] else f"{call['body']!r} was {call['outcome']}, and is {now}"
