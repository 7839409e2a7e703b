//! Doing against teaching.

use crate::scratch::{Scratch, at};

/// The severity and the fix's safety for each description and body; "quiet" for no finding.
fn assert_verdicts(cases: &[(&str, &str, &str)]) {
    let file = |(number, (description, body, _)): (usize, &(&str, &str, &str))| {
        (
            at(&format!("s{number}")),
            format!("---\ndescription: {description}\n---\n# Title\n\n{body}\n"),
        )
    };
    let findings = Scratch::with(cases.iter().enumerate().map(file))
        .findings("--select unguarded-side-effect");
    for (number, (description, body, expected)) in cases.iter().enumerate() {
        let finding = findings
            .iter()
            .find(|finding| finding["path"] == at(&format!("s{number}")));
        let verdict = finding.map_or("quiet".to_owned(), |finding| {
            format!("{} {}", finding["severity"], finding["fix"]["safety"]).replace('"', "")
        });
        assert_eq!(verdict, *expected, "{description} {body}");
    }
}

#[test]
fn doing() {
    assert_verdicts(&[
        (
            "Deploy the shop.",
            "Run:\n\n```sh\nterraform apply\n```",
            "error safe",
        ),
        ("Deploy the shop.", "Follow the runbook.", "error unsafe"),
        (
            "Deploy the shop.",
            "1. Confirm before you go on.\n2. Run `terraform apply`.",
            "warning unsafe",
        ),
        (
            "Finish the week.",
            "1. Run `npm test && npm publish`.",
            "error unsafe",
        ),
        (
            "Finish the week.",
            "State: !`./deploy.sh prod`",
            "error safe",
        ),
        (
            "Send a Slack message to the team.",
            "Be brief.",
            "error unsafe",
        ),
        (
            "Drop the staging database.",
            "1. Run `dropdb staging`.",
            "error unsafe",
        ),
        ("Refund a customer.", "Look the order up.", "error unsafe"),
        (
            "Commit the staged changes.",
            "1. Run `git commit`.",
            "warning unsafe",
        ),
        (
            "Finish a branch.",
            "## Steps\n\n```\ngit -C app push origin HEAD\n```",
            "warning unsafe",
        ),
        (
            "Use when the user asks to open a PR.\nallowed-tools: Bash(gh pr create:*)",
            "Be brief.",
            "warning unsafe",
        ),
    ]);
}

#[test]
fn teaching() {
    assert_verdicts(&[
        (
            "Explain how to deploy the shop.",
            "## Example\n\n```sh\nkubectl apply -f x\n```",
            "quiet",
        ),
        (
            "Check a branch.",
            "1. Never run `git push`.\n2. Run `npm publish --dry-run`.",
            "quiet",
        ),
        (
            "Check a branch.",
            "1. Tell the user to run `git push`.\n2. Run `git stash push`.",
            "quiet",
        ),
        (
            "Check a branch.",
            "Do not run these:\n\n- `git push`\n- `npm publish`",
            "quiet",
        ),
        (
            "Deploys are slow; use this to diagnose them.",
            "Read the logs.",
            "quiet",
        ),
        (
            "Publish checklist: verify that the package is ready to publish.",
            "Tell the user to run `npm publish`.",
            "quiet",
        ),
        (
            "Write workflows.",
            "```yaml\nrun: npm publish\n```",
            "quiet",
        ),
        (
            "Commit message conventions for this repository.",
            "Use the imperative.",
            "quiet",
        ),
        (
            "Find what broke. Does not deploy or push.",
            "Read the log.",
            "quiet",
        ),
        (
            "Start and tear down the local cluster.",
            "1. Run `kubectl delete ns test`.",
            "quiet",
        ),
        (
            "Rename a symbol.",
            "1. Rename it.\n2. Run `git commit -am rename`.",
            "quiet",
        ),
    ]);
}

#[test]
fn other_languages() {
    assert_verdicts(&[
        (
            "Despliega la tienda en producción.",
            "Sigue los pasos.",
            "error unsafe",
        ),
        ("Envía un correo al cliente.", "Sé breve.", "error unsafe"),
        ("Explica cómo desplegar la tienda.", "Sé breve.", "quiet"),
        ("将服务部署到生产环境。", "按步骤执行。", "error unsafe"),
        ("查看部署状态。", "只看日志。", "quiet"),
        (
            "本番環境にデプロイします。",
            "手順に従います。",
            "error unsafe",
        ),
        ("デプロイ手順を説明します。", "答えます。", "quiet"),
        (
            "변경 사항으로 PR을 생성합니다.",
            "순서대로 합니다.",
            "warning unsafe",
        ),
        ("배포 상태를 조회합니다.", "답합니다.", "quiet"),
    ]);
}

#[test]
fn the_config_extends_the_lexicon() {
    let scratch = Scratch::with([
        (
            at("a"),
            "---\ndescription: Finish up.\n---\nThen `shipit go`.\n",
        ),
        (at("b"), "---\ndescription: Page on-call.\n---\n"),
    ]);
    assert!(scratch.rules("").is_empty());
    scratch.write(
        "skillfit.toml",
        "[rules.unguarded-side-effect]\ncommands.deploy = ['shipit go']\nphrases.message = \
         ['page on-call']\n",
    );
    assert_eq!(scratch.rules(""), ["unguarded-side-effect"; 2]);
}

#[test]
fn a_page_counts_if_a_step_sends_the_model_there() {
    let page = ".claude/skills/a/references/release.md";
    let rules_with = |body: &str| {
        let text = format!("---\ndescription: Finish the week.\n---\n{body}\n");
        let steps = "1. Run `npm publish`.\n2. Run `kubectl apply -f prod/`.\n";
        Scratch::with([(at("a"), text.as_str()), (page.to_owned(), steps)]).rules("")
    };
    assert_eq!(
        rules_with("1. Follow [the steps](references/release.md)."),
        ["unguarded-side-effect"]
    );
    assert!(rules_with("Background: [history](references/release.md).").is_empty());
}

#[test]
fn a_table_of_data_does_not_drown_a_plain_order() {
    let rows: String = (0..600)
        .map(|row| format!("- Row {row} is in use.\n"))
        .collect();
    let body = format!("## Rollout\n\n1. Run `kubectl apply -f k8s/`.\n\n## Rows\n\n{rows}");
    assert_verdicts(&[("Finish the work.", &body, "error unsafe")]);
}
