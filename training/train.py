#!/usr/bin/env python3
"""Trains the classifier of side effects, scores it on repositories left out, and writes its weights.

CHECKOUTS holds a folder OWNER+NAME@COMMIT for each repository and commit in the manifest. Features and verdicts both
come from the binary, so the scores are those of the code that ships.
"""

import argparse
import csv
import json
import subprocess
import tempfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import precision_recall_curve

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent
OWN = "skillfit"
GRAVE = {"deploy", "publish", "message", "destroy", "pay"}
FOLDS = 6
LEAST_REPOSITORIES = 3
# The bias of `acts` is set so that this share of the skills above 0 do act.
PRECISION = 0.895
# Most unclear skills act in some mode, so each counts for this much of one that does.
UNCLEAR_WEIGHT = 0.35
OWN_WEIGHT = 0.5
# Each feature is taken to have been seen this often more, in skills of either kind.
SMOOTHING = 4
HEADER = """# The weights of unguarded-side-effect, in hundredths of log-odds. training/train.py writes this file.
# acts\tgrave\tasks\tfeature
"""


@dataclass
class Question:
    """How much each group of features may say in its answer, and how many features the answer keeps."""

    groups: dict[str, float]
    kept: int
    inverse_penalty: float


WORDS = dict.fromkeys(
    ["description", "description-pair", "introduction", "heading", "step", "command", "sign-text", "near-sign"], 0.55)
ALL_GROUPS = WORDS | {"prose": 1.3, "code": 1.1, "name": 0.7, "lead": 0.25, "sign": 0.06, "short-sign": 0.2}
ACTS = Question(ALL_GROUPS, kept=3500, inverse_penalty=2)
IS_GRAVE = Question(ALL_GROUPS | {"sign": 0.15}, kept=500, inverse_penalty=2)
ASKS = Question(
    {"approval": 0.6, "short-approval": 1.5, "approval-pair": 0.8, "heading": 0.4, "step": 0.4}, kept=300, inverse_penalty=2)


@dataclass
class Skill:
    repository: str
    file: Path
    # None where the label says `unclear`, or says nothing.
    acts: bool | None
    kind: str = ""
    asks: bool | None = None
    # Only a skill that was drawn at random says what a user will meet.
    is_random: bool = False
    features: dict[str, float] = field(default_factory=dict)

    @property
    def weight(self) -> float:
        if self.repository == OWN:
            return OWN_WEIGHT
        return UNCLEAR_WEIGHT if self.acts is None else 1

    @property
    def fold(self) -> int:
        return -1 if self.repository == OWN else zlib.crc32(self.repository.encode()) % FOLDS


# A question's weights by feature, with `bias` among them.
Weights = dict[str, float]


def labelled(manifest: Path, checkouts: Path) -> list[Skill]:
    answer = {"yes": True, "no": False}
    with manifest.open(encoding="utf-8", newline="") as rows:
        return [
            Skill(row["repository"], checkouts / f"{row['repository'].replace('/', '+')}@{row['commit']}" / row["path"],
                  answer.get(row["acts"]), row["kind"], answer.get(row["asks"]), row["sample"] == "random")
            for row in csv.DictReader(rows, delimiter="\t")
        ]


def own_examples(scratch: Path) -> list[Skill]:
    skills = []
    for number, line in enumerate((HERE / "examples.txt").read_text(encoding="utf-8").splitlines()):
        if line.startswith("#"):
            continue
        label, description, body, *fields = line.split(" | ")
        kind, _, asks = label.partition(" ")
        file = scratch / f"{number}.md"
        lines = ["---", f"description: {json.dumps(description, ensure_ascii=False)}", *fields, "---", *body.split("\\n"), ""]
        file.write_text("\n".join(lines), encoding="utf-8")
        skills.append(Skill(OWN, file, False) if kind == "no" else Skill(OWN, file, True, kind, asks == "asks"))
    return skills


def ask_binary(binary: Path, skills: list[Skill], *flags: str) -> list[Any]:
    paths = "".join(f"{skill.file}\n" for skill in skills)
    done = subprocess.run([binary, "features", *flags], input=paths.encode(), stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def common_features(skills: list[Skill]) -> set[str]:
    """Rarer ones would learn one repository's habits, and give away its words."""
    repositories = defaultdict(set)
    for skill in skills:
        for feature in skill.features:
            repositories[feature].add(skill.repository)
    return {feature for feature, seen_in in repositories.items() if len(seen_in - {OWN}) >= LEAST_REPOSITORIES}


def telling_power(matrix: Any, answers: Any) -> Any:
    """How much likelier each feature is with one answer than with the other. The penalty spares such features."""
    def share(rows: Any) -> Any:
        return (np.asarray((matrix[rows] > 0).sum(axis=0)).ravel() + SMOOTHING * rows.mean()) / rows.sum()

    return np.abs(np.log(share(answers) / share(~answers)))


def fit(question: Question, skills: list[Skill], answers: list[bool], allowed: set[str]) -> Weights:
    vectorizer = DictVectorizer()
    allowed = {feature for feature in allowed if feature.partition(":")[0] in question.groups}
    matrix = vectorizer.fit_transform({name: skill.features[name] for name in skill.features.keys() & allowed} for skill in skills)
    matrix = sparse.csr_matrix(matrix.toarray())
    names = vectorizer.get_feature_names_out()
    scale = telling_power(matrix, np.array(answers)) * [question.groups[name.partition(":")[0]] for name in names]
    model = LogisticRegression(C=question.inverse_penalty, solver="liblinear", intercept_scaling=5, random_state=0)
    model.fit(matrix @ sparse.diags(scale), answers, [skill.weight for skill in skills])
    weights = model.coef_[0] * scale

    # The features that matter most are kept, and take over what they can of the others' work.
    influence = np.abs(weights) * np.sqrt(np.asarray(matrix.multiply(matrix).sum(axis=0)).ravel())
    kept = np.argsort(-influence, kind="stable")[: question.kept]
    rest = Ridge(alpha=3).fit(matrix[:, kept], matrix @ weights - matrix[:, kept] @ weights[kept])
    return dict(zip(names[kept], weights[kept] + rest.coef_, strict=True)) | {"bias": model.intercept_[0] + rest.intercept_}


def train(skills: list[Skill]) -> list[Weights]:
    allowed = common_features(skills)
    acting = [skill for skill in skills if skill.acts]
    known = [skill for skill in acting if skill.asks is not None]
    return [
        fit(ACTS, skills, [skill.acts is not False for skill in skills], allowed),
        fit(IS_GRAVE, acting, [skill.kind in GRAVE for skill in acting], allowed),
        fit(ASKS, known, [bool(skill.asks) for skill in known], allowed),
    ]


def is_scored(skill: Skill) -> bool:
    return skill.is_random and skill.acts is not None


def threshold(skills: list[Skill], models: list[list[Weights]]) -> float:
    """The lowest score of `acts` that keeps the precision, each skill scored by the model that has not seen it."""
    def score(skill: Skill) -> float:
        weights = models[skill.fold][0]
        return weights["bias"] + sum(weights.get(name, 0) * value for name, value in skill.features.items())

    scored = list(filter(is_scored, skills))
    precisions, _, scores = precision_recall_curve([skill.acts for skill in scored], list(map(score, scored)))
    return float(scores[precisions[:-1] >= PRECISION].min())


def as_text(model: list[Weights], acts_from: float) -> str:
    model = [model[0] | {"bias": model[0]["bias"] - acts_from}, *model[1:]]
    rows = {name: [round(100 * weights.get(name, 0)) for weights in model] for name in set().union(*model)}
    names = sorted((name for name in rows if any(rows[name])), key=lambda name: (name != "bias", name))
    return HEADER + "".join("\t".join([*map(str, rows[name]), name]) + "\n" for name in names)


def report(judged: list[tuple[Skill, Any]]) -> None:
    def row(name: str, raised: list[Skill], due: list[Skill]) -> None:
        right = len({skill.file for skill in raised} & {skill.file for skill in due})
        harmless = sum(not skill.acts for skill in raised)
        print(f"| {name} | {right / len(raised):.2f} | {right / len(due):.2f} | {harmless} of {len(raised)} |")

    found = [(skill, said["verdict"]) for skill, said in judged if said["verdict"]]
    errors = [(skill, it) for skill, it in found if it["grave"] and not it["asks"] and it["confidence"] != "Unsure"]
    acting = [skill for skill, _ in judged if skill.acts]
    print(f"{len(judged)} skills, {len(acting)} act; {sum(said['looked_at'] for _, said in judged)} get a close look\n")
    print("| | Precision | Recall | Harmless |\n|---|--:|--:|--:|")
    row("Any finding", [skill for skill, _ in found], acting)
    row("Errors", [skill for skill, _ in errors], [skill for skill in acting if skill.kind in GRAVE and not skill.asks])
    row("Safe fixes", [skill for skill, it in errors if it["confidence"] == "BeyondDoubt"], acting)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--manifest", type=Path, default=HERE / "labels.tsv")
    parser.add_argument("--output", type=Path, default=PROJECT / "rules/side-effects.weights")
    options = parser.parse_args()
    subprocess.run(["cargo", "build", "--quiet"], cwd=PROJECT, check=True)
    binary = PROJECT / "target/debug/skillfit"

    with tempfile.TemporaryDirectory() as scratch:
        skills = labelled(options.manifest, options.checkouts) + own_examples(Path(scratch))
        for skill, features in zip(skills, ask_binary(binary, skills), strict=True):
            skill.features = features
        models = [train([skill for skill in skills if skill.fold != fold]) for fold in range(FOLDS)]
        acts_from = threshold(skills, models)
        judged: list[tuple[Skill, Any]] = []
        for fold, model in enumerate(models):
            weights = Path(scratch, "weights")
            weights.write_text(as_text(model, acts_from), encoding="utf-8")
            left_out = [skill for skill in skills if skill.fold == fold and is_scored(skill)]
            judged += zip(left_out, ask_binary(binary, left_out, "--weights", str(weights)), strict=True)
    report(judged)
    options.output.write_text(as_text(train(skills), acts_from), encoding="utf-8")


if __name__ == "__main__":
    main()
