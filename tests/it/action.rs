//! `skillfit action` against a loopback mock that enforces GitHub's documented rules.

use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::scratch::{DEPLOY, LOSES_TEXT, Run, Scratch, at, in_repository};

const TOKEN: &str = "ghs_secret";
const PAGE: usize = 2;

#[derive(Default)]
struct GitHub {
    url: String,
    comments: Vec<Value>,
    review_comments: Vec<Value>,
    files: Vec<Value>,
    /// For each path, the last line that its diff really covers.
    reach: Vec<(String, u64)>,
    uploads: Vec<Value>,
    /// What processing makes of an upload, one answer a look.
    statuses: Vec<Value>,
    /// The message with which every write is refused.
    refusal: Option<&'static str>,
    is_an_app: bool,
    rate_limited_calls: usize,
    /// Each of the next requests fails with one of these, before it has any effect.
    outages: Vec<u16>,
    /// The next post takes effect, and yet gets a 502.
    loses_next_reply: bool,
}

impl GitHub {
    fn answer(&mut self, method: &str, url: &str, body: Value) -> (u16, Value, Option<String>) {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let login = if self.is_an_app {
            "our-app[bot]"
        } else {
            "github-actions[bot]"
        };
        let written = |id: usize, body: &Value| {
            json!({
                "id": id,
                "body": body,
                "user": {"login": login, "type": "Bot"},
            })
        };
        let page = |items: &[Value]| {
            let number: usize = query
                .strip_prefix("page=")
                .map_or(0, |number| number.parse().unwrap());
            let next = (items.len() > (number + 1) * PAGE).then(|| {
                format!(
                    "link: <{}{path}?page={}>; rel=\"next\"",
                    self.url,
                    number + 1
                )
            });
            (
                200,
                items
                    .iter()
                    .skip(number * PAGE)
                    .take(PAGE)
                    .cloned()
                    .collect(),
                next,
            )
        };
        match (method, path.trim_start_matches("/repos/o/r/")) {
            _ if self.rate_limited_calls > 0 => {
                self.rate_limited_calls -= 1;
                return (
                    429,
                    json!({"message": "rate limit"}),
                    Some("retry-after: 0".into()),
                );
            }
            _ if !self.outages.is_empty() => return (self.outages.remove(0), Value::Null, None),
            ("GET", "code-scanning/sarifs/47") if self.statuses.is_empty() => {
                return (200, json!({"processing_status": "complete"}), None);
            }
            ("GET", "code-scanning/sarifs/47") => return (200, self.statuses.remove(0), None),
            ("GET", "issues/7/comments") => return page(&self.comments),
            ("GET", "pulls/7/comments") => return page(&self.review_comments),
            ("GET", "pulls/7/files") => return page(&self.files),
            _ if self.refusal.is_some() || method == "GET" => {
                return (
                    403,
                    json!({"message": format!("{} ({TOKEN})", self.refusal.unwrap_or_default())}),
                    None,
                );
            }
            ("POST", "issues/7/comments") => self
                .comments
                .push(written(self.comments.len(), &body["body"])),
            ("PATCH", path) => {
                self.comments[path.rsplit('/').next().unwrap().parse::<usize>().unwrap()]["body"] =
                    body["body"].clone()
            }
            ("POST", "code-scanning/sarifs") => self.uploads.push(body),
            ("POST", "pulls/7/reviews") => {
                let comments = body["comments"].as_array().unwrap();
                let is_in_diff = |comment: &Value| {
                    comment["side"] == "RIGHT"
                        && self.reach.iter().any(|(path, last)| {
                            comment["path"] == *path && comment["line"].as_u64() <= Some(*last)
                        })
                };
                if body["event"] != "COMMENT"
                    || !body["commit_id"].is_string()
                    || !comments.iter().all(is_in_diff)
                {
                    return (422, json!({"message": "Line could not be resolved"}), None);
                }
                self.review_comments.extend(comments.iter().map(|comment| {
                    written(comment["line"].as_u64().unwrap() as usize, &comment["body"])
                }));
            }
            _ => return (404, Value::Null, None),
        }
        (
            if std::mem::take(&mut self.loses_next_reply) {
                502
            } else {
                201
            },
            json!({"id": "47"}),
            None,
        )
    }
}

/// A pull request that adds two faulty skills to a base with an old fault.
struct PullRequest {
    scratch: Scratch,
    github: Arc<Mutex<GitHub>>,
}

impl PullRequest {
    fn new() -> Self {
        let scratch = Scratch::with([(at("old"), LOSES_TEXT)]);
        let base = scratch.commit();
        let added = [(at("codes"), LOSES_TEXT), (at("ship"), DEPLOY)];
        added
            .iter()
            .for_each(|(path, text)| scratch.write(path, text));
        scratch.write(
            "../event.json",
            json!({
                "pull_request": {"number": 7, "base": {"sha": base}, "head": {"sha": scratch.commit()}},
            })
                .to_string(),
        );

        let server = Server::http("127.0.0.1:0").unwrap();
        let file = |(path, text): &(String, &str)| {
            json!({
                "filename": path,
                "patch": format!("@@ -0,0 +1,9 @@\n+{}", text.trim_end().replace('\n', "\n+")),
            })
        };
        let files = [json!({"filename": "a.png"}), json!({"filename": "b.png"})]
            .into_iter()
            .chain(added.iter().map(file))
            .collect();
        let github = GitHub {
            url: format!("http://{}", server.server_addr()),
            files,
            reach: added.map(|(path, _)| (path, 9)).to_vec(),
            ..GitHub::default()
        };
        let github = Arc::new(Mutex::new(github));
        let state = Arc::clone(&github);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                assert!(
                    request
                        .headers()
                        .iter()
                        .any(|header| header.value == format!("Bearer {TOKEN}"))
                );
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let (status, reply, header) =
                    state
                        .lock()
                        .unwrap()
                        .answer(request.method().as_str(), request.url(), body);
                let response = Response::from_string(reply.to_string()).with_status_code(status);
                request
                    .respond(header.into_iter().fold(response, |response, header| {
                        response.with_header(header.parse::<Header>().unwrap())
                    }))
                    .unwrap();
            }
        });
        Self { scratch, github }
    }

    fn github(&self) -> MutexGuard<'_, GitHub> {
        self.github.lock().unwrap()
    }

    /// Goes on in a clone of `branch`, made with `options` at `path` from the scratch folder.
    fn check_out(&mut self, branch: &str, options: &str, path: &str) {
        for setting in ["allowAnySHA1InWant", "allowFilter"] {
            self.scratch
                .git(&format!("config uploadpack.{setting} true"));
        }
        self.scratch.git(&format!(
            "clone -q --no-local --depth 1 --branch {branch} {options} . ../{path}"
        ));
        self.scratch.project = self.scratch.root.join(path);
    }

    fn run(&self, inputs: &[(&str, &str)]) -> Run {
        let (scratch, url) = (&self.scratch, self.github.lock().unwrap().url.clone());
        let files = [
            ("GITHUB_EVENT_PATH", "event.json"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
            ("RUNNER_TEMP", "home"),
        ];
        let runner = [
            ("GITHUB_API_URL", &*url),
            ("GITHUB_REPOSITORY", "o/r"),
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("SKILLFIT_TOKEN", TOKEN),
        ];
        let run = Run::of(
            scratch
                .skillfit("action")
                .envs(files.map(|(name, file)| (name, scratch.root.join(file))))
                .envs(runner)
                .envs(inputs.iter().copied()),
        );
        assert!(
            !run.out.contains(TOKEN)
                && !run.err.contains(TOKEN)
                && scratch
                    .snapshot()
                    .values()
                    .all(|(bytes, _)| !String::from_utf8_lossy(bytes).contains(TOKEN))
        );
        run
    }
}

fn unpacked(upload: &Value) -> String {
    let (gzip, mut sarif) = (
        BASE64_STANDARD
            .decode(upload["sarif"].as_str().unwrap())
            .unwrap(),
        String::new(),
    );
    flate2::read::GzDecoder::new(&gzip[..])
        .read_to_string(&mut sarif)
        .unwrap();
    sarif
}

#[test]
fn with_no_inputs_it_annotates_summarises_and_sets_outputs() {
    let pull = PullRequest::new();
    let run = pull.run(&[]);
    assert_eq!(
        (run.status, run.out.matches("::error file=").count()),
        (1, 2)
    );
    assert!(pull.scratch.read("../summary").contains("2 new errors"));
    let output = pull.scratch.read("../output");
    assert!(output.starts_with("errors=2\nwarnings=0\n"));
    let file = |name: &str| {
        pull.scratch.read(
            output
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .unwrap(),
        )
    };
    assert!(file("patch-file=").contains("+disable-model-invocation: true"));
    assert!(file("budget-file=").contains("<h1>Skill budget</h1>"));

    assert!(pull.github().comments.is_empty());
}

#[test]
fn outputs_are_set_even_when_it_cannot_run() {
    let pull = PullRequest::new();
    let run = pull.run(&[("SKILLFIT_HOSTS", "codx")]);
    assert!(run.status == 2 && run.out.contains("did you mean `codex`"));
    assert_eq!(pull.scratch.read("../output").lines().count(), 5);
}

#[test]
fn the_comment_updates_itself_and_no_one_elses() {
    let pull = PullRequest::new();
    let forged = json!({
        "id": 0,
        "body": "<!-- skillfit-report -->",
        "user": {"login": "someone", "type": "User"},
    });
    pull.github().comments = vec![forged.clone(); 3];
    pull.github().rate_limited_calls = 2;
    pull.run(&[("SKILLFIT_COMMENT", "true")]);
    pull.scratch.run("--fix");
    assert_eq!(pull.run(&[("SKILLFIT_COMMENT", "true")]).status, 0);
    let comments = &pull.github().comments;
    assert!(
        comments.len() == 4
            && comments[0] == forged
            && comments[3]["body"]
                .as_str()
                .unwrap()
                .contains("No new findings"),
        "{comments:?}"
    );
}

#[test]
fn suggestions_are_posted_once_and_a_422_loses_only_its_own() {
    let pull = PullRequest::new();
    let posted = || {
        pull.run(&[("SKILLFIT_SUGGESTIONS", "true")]);
        let comments = pull.github().review_comments.clone();
        comments
            .iter()
            .map(|comment| {
                format!(
                    "{} {}",
                    comment["id"],
                    comment["body"]
                        .as_str()
                        .unwrap()
                        .split_once("```suggestion\n")
                        .unwrap()
                        .1
                )
            })
            .collect::<Vec<_>>()
    };
    let expected = [
        "2 description: \"Explain code #4012 in a log.\"\n```\n",
        "4 disable-model-invocation: true\n---\n```\n",
    ];
    pull.github().reach[1].1 = 1;
    assert_eq!(posted(), expected[..1]);
    pull.github().reach[1].1 = 9;
    assert_eq!(posted(), expected);
    assert_eq!(posted(), expected);
}

#[test]
fn a_read_only_token_falls_back_on_annotations() {
    let pull = PullRequest::new();
    pull.github().refusal = Some("Resource not accessible by integration");
    let run = pull.run(&[
        ("SKILLFIT_COMMENT", "true"),
        ("SKILLFIT_SUGGESTIONS", "true"),
        ("SKILLFIT_SARIF", "true"),
        ("SKILLFIT_FAIL_ON", "never"),
    ]);
    assert_eq!(
        (
            run.status,
            run.out
                .matches("::warning title=skillfit::Could not")
                .count(),
            run.out.matches("::error file=").count()
        ),
        (0, 3, 2)
    );
}

#[test]
fn the_upload_has_old_findings_too_and_happens_when_the_check_fails() {
    let pull = PullRequest::new();
    assert_eq!(pull.run(&[("SKILLFIT_SARIF", "true")]).status, 1);
    let upload = &pull.github().uploads[0];
    let sarif = unpacked(upload);
    assert_eq!(
        (
            sarif.matches("primaryLocationLineHash").count(),
            upload["ref"].as_str()
        ),
        (3, Some("refs/pull/7/head"))
    );
}

#[test]
fn a_shallow_merge_checkout_fetches_its_base() {
    let mut pull = PullRequest::new();
    pull.scratch.git("switch -q --create merged HEAD~1");
    pull.scratch.git("merge -q --no-ff -m merge main");
    pull.check_out("merged", "", "checkout");
    assert!(pull.run(&[]).out.contains("2 new errors"));
}

const ON_TARGET: [(&str, &str); 3] = [
    ("GITHUB_EVENT_NAME", "pull_request_target"),
    ("GITHUB_REF", "refs/heads/trunk"),
    ("SKILLFIT_SARIF", "true"),
];

#[test]
fn on_pull_request_target_it_checks_the_pull_request_and_never_checks_it_out() {
    let mut pull = PullRequest::new();
    pull.scratch.git("switch -q --create trunk HEAD~1");
    pull.scratch.write(at("later"), LOSES_TEXT);
    pull.scratch.commit();
    pull.check_out("trunk", "", "checkout");
    let run = pull.run(&ON_TARGET);
    assert!(
        run.status == 1 && run.out.contains("2 new errors") && !run.out.contains("later"),
        "{}",
        run.out
    );
    assert!(!pull.scratch.project.join(at("ship")).exists());
    assert_eq!(pull.github().uploads[0]["ref"], "refs/pull/7/head");
}

#[test]
fn on_pull_request_target_it_refuses_to_check_the_default_branch_instead() {
    let mut pull = PullRequest::new();
    pull.scratch.git("branch trunk HEAD~1");
    pull.check_out("trunk", "", "checkout");
    pull.scratch.git("remote remove origin");
    let run = pull.run(&ON_TARGET);
    assert!(
        run.status == 2 && run.out.contains("does not hold the pull request"),
        "{}",
        run.out
    );
    assert!(pull.github().uploads.is_empty());
}

#[cfg(unix)]
#[test]
fn a_private_sparse_checkout_gets_the_bases_files_with_the_token() {
    let mut pull = PullRequest::new();
    pull.scratch.git("switch -q --create merged HEAD~1");
    pull.scratch.git("merge -q --no-ff -m merge main");
    pull.scratch
        .write(at("old"), format!("{LOSES_TEXT}More.\n"));
    pull.scratch.git("commit -q --all --amend --no-edit");
    pull.check_out("merged", "--filter=blob:none --sparse", "checkout");
    pull.scratch.git("sparse-checkout set .claude");
    let server = crate::git_server::serve_privately(&pull.scratch.root, TOKEN);
    pull.scratch
        .git(&format!("remote set-url origin {server}/project"));
    let run = pull.run(&[("GITHUB_SERVER_URL", &server)]);
    assert!(
        run.status == 1 && run.out.contains("2 new errors"),
        "{}",
        run.out
    );
}

#[test]
fn a_checkout_in_a_subfolder_is_found_and_none_at_all_is_an_error() {
    let mut pull = PullRequest::new();
    pull.check_out("main", "", "workspace/src/app");
    pull.scratch.project = pull.scratch.root.join("workspace");
    for paths in ["", ".", "src/app/.claude", ".claude"] {
        let run = pull.run(&[("SKILLFIT_PATHS", paths)]);
        assert!(
            run.out
                .contains("::error file=.claude/skills/ship/SKILL.md")
                && run.out.contains("2 new errors"),
            "{}",
            run.out
        );
    }
    pull.scratch.git("init -q tools");
    assert!(
        pull.run(&[])
            .out
            .contains("several checkouts (src/app and tools)")
    );
    assert_eq!(
        pull.run(&[("GITHUB_SHA", &pull.scratch.git("-C src/app rev-parse HEAD"))])
            .status,
        1
    );
    pull.scratch.project = pull.scratch.root.join("home");
    assert_eq!(pull.run(&[]).status, 2);
}

#[cfg(unix)]
#[test]
fn the_config_is_not_read_through_a_link_that_leaves_the_repository() {
    let pull = PullRequest::new();
    pull.scratch.write("../outside/ci.toml", "outside_key = 1");
    pull.scratch.link("ci.toml", "../outside/ci.toml");
    pull.scratch.link("ci", "../outside");
    for config in ["ci.toml", "ci/ci.toml", "ci/../outside/ci.toml"] {
        let run = pull.run(&[("SKILLFIT_CONFIG", config)]);
        assert!(
            run.status == 2
                && run.out.contains("through a link")
                && !run.out.contains("outside_key"),
            "{}",
            run.out
        );
    }
}

const PUBLISHING: [(&str, &str); 2] = [
    ("SKILLFIT_COMMENT", "true"),
    ("SKILLFIT_SUGGESTIONS", "true"),
];

#[test]
fn an_apps_token_knows_its_own_comments() {
    let pull = PullRequest::new();
    pull.github().is_an_app = true;
    pull.run(&PUBLISHING);
    pull.run(&PUBLISHING);
    let github = pull.github();
    assert_eq!(
        (github.comments.len(), github.review_comments.len()),
        (1, 2)
    );
}

#[test]
fn an_outage_is_waited_out_and_doubles_no_post() {
    let pull = PullRequest::new();
    pull.github().outages = vec![503, 502];
    pull.github().loses_next_reply = true;
    let run = pull.run(&PUBLISHING);
    assert!(!run.out.contains("Could not"), "{}", run.out);
    pull.github().outages = vec![503];
    pull.run(&[("SKILLFIT_SARIF", "true")]);
    let github = pull.github();
    assert_eq!(
        (
            github.comments.len(),
            github.review_comments.len(),
            github.uploads.len()
        ),
        (1, 2, 1)
    );
}

#[test]
fn a_refusal_gets_the_hint_that_fits_it() {
    let pull = PullRequest::new();
    let said = |refusal| {
        pull.github().refusal = Some(refusal);
        let out = pull.run(&[("SKILLFIT_SARIF", "true")]).out;
        ["a fork", "security-events: write"].map(|hint| out.contains(hint))
    };
    assert_eq!(
        said("Code Security must be enabled for this repository"),
        [false, false]
    );
    assert_eq!(
        said("Resource not accessible by integration"),
        [false, true]
    );
    let mut event: Value = serde_json::from_str(&pull.scratch.read("../event.json")).unwrap();
    event["pull_request"]["head"]["repo"] = json!({"full_name": "other/r"});
    pull.scratch.write("../event.json", event.to_string());
    assert_eq!(
        said("Resource not accessible by integration"),
        [true, false]
    );
}

#[test]
fn an_upload_has_a_category_and_its_processing_is_followed() {
    let pull = PullRequest::new();
    assert!(
        !pull
            .run(&[("SKILLFIT_SARIF", "true")])
            .out
            .contains("Could not")
    );
    pull.github().statuses = vec![
        json!({"processing_status": "pending"}),
        json!({"processing_status": "failed", "errors": ["No tool"]}),
    ];
    let run = pull.run(&[("SKILLFIT_SARIF", "true"), ("SKILLFIT_CATEGORY", "plugins")]);
    assert!(
        run.out.contains("its processing failed: No tool"),
        "{}",
        run.out
    );
    let category = |upload| {
        serde_json::from_str::<Value>(&unpacked(upload)).unwrap()["runs"][0]["automationDetails"]["id"].clone()
    };
    assert_eq!(
        pull.github()
            .uploads
            .iter()
            .map(category)
            .collect::<Vec<_>>(),
        ["skillfit/", "plugins/"]
    );
}

#[test]
fn a_private_certificate_authority_is_trusted_once_it_is_named() {
    let pull = PullRequest::new();
    let (url, authority) =
        crate::tls_proxy::in_front_of(pull.github().url.trim_start_matches("http://"));
    pull.scratch.write("../authority.pem", authority);
    let authority = pull.scratch.root.join("authority.pem");
    let inputs = [("GITHUB_API_URL", &*url), ("SKILLFIT_SARIF", "true")];
    assert!(
        pull.run(&inputs).out.contains("set SSL_CERT_FILE") && pull.github().uploads.is_empty()
    );
    for variable in ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
        pull.run(&[
            inputs[0],
            inputs[1],
            (variable, authority.to_str().unwrap()),
        ]);
    }
    assert_eq!(pull.github().uploads.len(), 2);
}

#[test]
fn the_example_workflows_fail_a_broken_fork_and_report_on_the_target_branch() {
    let example = |name: &str| -> serde_yaml::Value {
        serde_yaml::from_str(
            &std::fs::read_to_string(in_repository(&format!("examples/workflows/{name}"))).unwrap(),
        )
        .unwrap()
    };
    let pull = PullRequest::new();
    pull.github().refusal = Some("Resource not accessible by integration");
    let workflow = example("code-scanning.yml");
    let fail_on = workflow["jobs"]["skills"]["steps"][1]["with"]["fail-on"]
        .as_str()
        .unwrap_or_default();
    assert_eq!(
        pull.run(&[("SKILLFIT_SARIF", "true"), ("SKILLFIT_FAIL_ON", fail_on)])
            .status,
        1
    );
    let rules = serde_yaml::to_string(&example("gitlab-ci.yml")["skillfit"]["rules"]).unwrap();
    assert!(rules.contains("merge_request_event") && rules.contains("$CI_DEFAULT_BRANCH"));
}
