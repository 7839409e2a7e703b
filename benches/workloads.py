"""Generated repositories and transcripts to time skillfit on. The same seed gives the same files.

Every 50th skill has no description, and no frontmatter is invalid YAML, because some linters stop at the first.
"""

import json
import math
import os
import random
import subprocess
import time
from pathlib import Path

NOUNS = """schema cache query router session invoice ledger fixture snapshot locale theme widget parser worker queue
index report chart metric trace webhook token bundle module layout form table search profile policy contract
pipeline dataset notebook glossary roadmap incident budget diagram manifest""".split()
VERBS = "review explain inspect compare summarize outline measure trace validate refactor document estimate".split()
TRAITS = "slow nested shared stale public optional legacy typed flaky cached nightly regional generated naïve".split()
TOOLS = "React Django Postgres Kafka Terraform Rails Swift Kotlin Redis GraphQL Tailwind Rust Spark Flutter".split()
SHAPES = [
    "{Verb} the {trait} {noun} before you {verb} its {other}.",
    "When the {noun} is {trait}, {verb} the {tool} {other} first and note what differs.",
    "A {trait} {noun} usually means that the {other} was written for an older {tool}.",
    "Prefer one {noun} per {other} — it keeps the {tool} output short enough to {verb}.",
    "The `{noun}_{other}` option is **{trait}** by default, so {verb} it with care.",
    "If nothing in the {noun} explains the result, ask which {other} the user has in mind.",
]
CODE = {
    "bash": ["rg --count '{noun}' src/{other}", "git log --oneline -- src/{noun}", "npm test -- {noun}-{other}"],
    "python": ["{noun} = load_{other}(path)", "assert {noun}.{other} is not None", "print({verb}({noun}, limit=20))"],
    "ts": ["const {noun} = await {verb}({other});", "expect({noun}.{other}).toBeDefined();", "// {Verb} the {noun}"],
}
SIDE_EFFECTS = {
    "deploy": ("Deploy the {noun} service to production.", "kubectl apply -f k8s/{noun}.yaml"),
    "commit": ("Commit the {noun} changes and push the branch.", "git commit -am 'Update {noun}' && git push origin HEAD"),
    "publish": ("Publish a new version of the {noun} package.", "npm version patch && npm publish"),
}
FAULTS = ["long-description", "wrong-name", "dead-link", "misspelt-key"]
POOL = 4000
GIT_ENV = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "workloads", "EMAIL": "workloads@example.invalid", "DATE": "2026-01-01T00:00:00Z"}.items()
}


class Author:
    """Draws text from pools made once, which is what keeps 5,000 skills quick to write."""

    def __init__(self, seed: str) -> None:
        self.rng = random.Random(seed)
        self.sentences = [self.fill(self.rng.choice(SHAPES)) for _ in range(POOL)]
        self.sections = [self.section() for _ in range(POOL)]

    def fill(self, shape: str) -> str:
        pick = self.rng.choice
        verb = pick(VERBS)
        return shape.format(
            verb=verb, Verb=verb.title(), noun=pick(NOUNS), other=pick(NOUNS), trait=pick(TRAITS), tool=pick(TOOLS))

    def spread(self, median: int, sigma: float, low: int, high: int) -> int:
        return min(high, max(low, round(self.rng.lognormvariate(math.log(median), sigma))))

    def section(self) -> list[str]:
        rng = self.rng
        lines = [self.fill(rng.choice(["## {Verb} the {trait} {noun}", "## {tool} {noun} and {other}"])), ""]
        lines += [" ".join(rng.sample(self.sentences, rng.randint(1, 3))), ""]
        count, kind = rng.randint(3, 9), rng.random()
        if kind < 0.45:
            language = rng.choice(list(CODE))
            lines += [f"```{language}", *(self.fill(rng.choice(CODE[language])) for _ in range(count)), "```"]
        elif kind < 0.85:
            lines += [f"- {sentence}" for sentence in rng.sample(self.sentences, count)]
        else:
            lines += ["| Item | State | Next |", "| --- | --- | --- |"]
            lines += [self.fill("| `{noun}` | {trait} | {Verb} the {other} |") for _ in range(count)]
        return [*lines, ""]

    def markdown(self, title: str, length: int) -> list[str]:
        lines = [f"# {title}", ""]
        while len(lines) < length - 6:
            lines += self.rng.choice(self.sections)
        return lines

    def description(self, opening: str, length: int) -> str:
        text = self.fill(opening + " Use when the user asks about a {tool} {other}.")
        while len(text) < length - 35:
            text += " " + self.rng.choice(self.sentences).replace("*", "")
        return text

    def skill(self, root: Path, number: int) -> None:
        rng = self.rng
        effect = rng.choice(list(SIDE_EFFECTS)) if number == 0 or rng.random() < 0.1 else None
        fault = rng.choice(FAULTS) if rng.random() < 0.03 else None
        name = f"{effect or rng.choice(VERBS)}-{rng.choice(NOUNS)}-{number:04}"
        folder = root / name

        opening = SIDE_EFFECTS[effect][0] if effect else "{Verb} a {trait} {noun}."
        text = self.description(opening, 1700 if fault == "long-description" else self.spread(300, 0.45, 60, 980))
        header = [f"name: {name}{'-old' if fault == 'wrong-name' else ''}"]
        if number % 50:
            header.append(rng.choice(["description: {}"] * 3 + ['description: "{}"', "description: >-\n  {}"]).format(text))
        if rng.random() < 0.25:
            header.append("allowed-tools: Read Grep Bash(git log:*)")
        if rng.random() < 0.2:
            header.append(f'license: MIT\nmetadata:\n  version: "1.{rng.randrange(9)}"')
        if fault == "misspelt-key":
            header.append("disable_model_invocation: true")
        elif effect and number % 50 and rng.random() < 0.3:
            header.append("disable-model-invocation: true")

        body = self.markdown(name, self.spread(170, 0.75, 15, 3000))
        if effect:
            body += ["## Finish", "", "Run:", "", "```bash", self.fill(SIDE_EFFECTS[effect][1]), "```", ""]
        for topic in rng.sample(NOUNS, rng.choice([0, 0, 0, 0, 1, 2, 4])):
            write(folder / f"references/{topic}.md", self.markdown(topic, self.spread(120, 0.7, 15, 1500)))
            body += [f"See [the {topic} guide](references/{topic}.md) for details.", ""]
        if fault == "dead-link":
            body += ["See [the old guide](references/removed.md).", ""]
        if rng.random() < 0.2:
            write(folder / "scripts/inspect.py", [self.fill(rng.choice(CODE["python"])) for _ in range(60)])
            body += ["Run `python3 scripts/inspect.py` for a first overview.", ""]
        write(folder / "SKILL.md", ["---", *header, "---", "", *body[:-1]])

    def skills(self, parent: Path, first: int, count: int) -> None:
        for number in range(first, first + count):
            self.skill(parent / ".claude/skills", number)

    def monorepo(self, repo: Path) -> None:
        """100 packages of 100 folders of 10 files. The root has 20 skills, and 60 packages have 3 each."""
        self.skills(repo, 0, 20)
        sources = [[self.fill(line) for line in CODE["ts"] * 4] for _ in range(50)]
        for index in range(100):
            package = repo / f"packages/{NOUNS[index % len(NOUNS)]}-{index}"
            write(package / "README.md", self.markdown(package.name, 40))
            if index < 60:
                self.skills(package, 20 + index * 3, 3)
            for leaf in range(100):
                for stem in self.rng.sample(NOUNS, 10):
                    write(package / f"src/{NOUNS[leaf // 10]}/{VERBS[leaf % 10]}/{stem}.ts", self.rng.choice(sources))
        for index in range(1000):
            dependency = repo / f"node_modules/dependency-{index}"
            write(dependency / "README.md", self.markdown(dependency.name, 40))
            for stem in NOUNS[:9]:
                write(dependency / f"lib/{stem}.js", self.rng.choice(sources))
            if index % 100 == 0:
                self.skills(dependency, 1000 + index, 1)


def write(path: Path, lines: list[str]) -> None:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True)
    path.write_bytes("\n".join([*lines, ""]).encode())


def commit(repo: Path) -> None:
    # A big-file threshold of one byte streams the blobs into one pack, not thousands of loose files.
    git = ["git", "-c", "core.bigFileThreshold=1", "-c", "core.compression=1", "-c", "gc.auto=0"]
    for arguments in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Add the workload"]):
        subprocess.run([*git, *arguments], cwd=repo, env={"PATH": os.environ["PATH"], **GIT_ENV}, check=True)


def repository(repo: Path, name: str) -> None:
    """`one`, `typical`, `large`, `monorepo`, `long-bodies`, or `large` grown tenfold in one direction."""
    author = Author(f"1 {name}")
    write(repo / ".gitignore", ["node_modules/"])
    if name == "monorepo":
        author.monorepo(repo)
    elif name == "x10-targets":
        author.skills(repo, 0, 20)
        for index in range(600):
            author.skills(repo / f"packages/package-{index}", 20 + index * 8, 8)
    else:
        author.skills(repo, 0, {"one": 1, "typical": 180, "long-bodies": 2000, "x10-skills": 50_000}.get(name, 5000))
    for skill in repo.glob(".claude/skills/*/SKILL.md") if name in ("x10-bodies", "x10-findings") else []:
        head, _, body = skill.read_text().partition("\n---\n")
        dead_links = "".join(f"\nSee [more](references/gone-{number}.md).\n" for number in range(4))
        skill.write_text(f"{head}\n---\n{body * 10 if name == 'x10-bodies' else body + dead_links}")
    for skill in sorted(repo.glob(".claude/skills/*/SKILL.md")) if name == "long-bodies" else []:
        text = skill.read_text()
        while len(text) < 50_000:
            text += "\n" + "\n".join(author.rng.choice(author.sections))
        skill.write_text(text)
    commit(repo)


def machine(home: Path, gigabytes: float) -> None:
    """276 personal skills, and 60 days of Claude Code sessions in which 16 of them are used."""
    author, now = Author("machine"), time.time()
    author.skills(home, 0, 276)
    names = sorted(folder.name for folder in (home / ".claude/skills").iterdir())
    outputs = ["\n".join(author.markdown("Output", author.spread(60, 1, 8, 900))) for _ in range(300)]
    sessions = 1000
    for number in range(sessions):
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now - number * 60 * 86400 / sessions))
        common = {"timestamp": stamp, "cwd": "/home/dev/project", "sessionId": f"session-{number}"}
        lines = [json.dumps({"type": "attachment", "attachment": {"type": "skill_listing", "names": names, "content": "- " * 15_000}} | common)]
        size = 0
        while size < gigabytes * 1e9 / sessions:
            used, call_id = author.rng.choice(names[:16]), f"call-{number}-{len(lines)}"
            calls = [("Bash", {"command": "npm test"}), ("Skill", {"skill": used}), ("Read", {"file_path": f"{home}/.claude/skills/{used}/SKILL.md"})]
            tool, arguments = author.rng.choices(calls, [98, 1, 1])[0]
            call = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
            result = {"type": "tool_result", "tool_use_id": call_id, "content": author.rng.choice(outputs), "is_error": False}
            lines += [json.dumps({"type": role, "message": {"content": [block]}} | common) for role, block in (("assistant", call), ("user", result))]
            size += len(lines[-1]) + len(lines[-2])
        write(home / f".claude/projects/-home-dev-project/session-{number}.jsonl", lines)
