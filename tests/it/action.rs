//! `skillfit action` against a loopback mock that enforces GitHub's documented rules.

use std::io::Read;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::scratch::{DEPLOY, LOSES_TEXT, Run, Scratch, at};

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
    is_read_only: bool,
    rate_limited_calls: usize,
}

impl GitHub {
    fn answer(&mut self, method: &str, url: &str, body: Value) -> (u16, Value, Option<String>) {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let written = |id: usize, body: &Value| json!({"id": id, "body": body, "user": {"login": "github-actions[bot]", "type": "Bot"}});
        let page = |items: &[Value]| {
            let number: usize = query.strip_prefix("page=").map_or(0, |number| number.parse().unwrap());
            let next = (items.len() > (number + 1) * PAGE)
                .then(|| format!("link: <{}{path}?page={}>; rel=\"next\"", self.url, number + 1));
            (200, items.iter().skip(number * PAGE).take(PAGE).cloned().collect(), next)
        };
        match (method, path.trim_start_matches("/repos/o/r/")) {
            _ if self.rate_limited_calls > 0 => {
                self.rate_limited_calls -= 1;
                return (429, json!({"message": "rate limit"}), Some("retry-after: 0".into()));
            }
            ("GET", "issues/7/comments") => return page(&self.comments),
            ("GET", "pulls/7/comments") => return page(&self.review_comments),
            ("GET", "pulls/7/files") => return page(&self.files),
            _ if self.is_read_only || method == "GET" => {
                return (403, json!({"message": format!("Not for {TOKEN}")}), None);
            }
            ("POST", "issues/7/comments") => self.comments.push(written(self.comments.len(), &body["body"])),
            ("PATCH", path) => {
                self.comments[path.rsplit('/').next().unwrap().parse::<usize>().unwrap()]["body"] = body["body"].clone()
            }
            ("POST", "code-scanning/sarifs") => self.uploads.push(body),
            ("POST", "pulls/7/reviews") => {
                let comments = body["comments"].as_array().unwrap();
                let is_in_diff = |comment: &Value| {
                    comment["side"] == "RIGHT"
                        && self
                            .reach
                            .iter()
                            .any(|(path, last)| comment["path"] == *path && comment["line"].as_u64() <= Some(*last))
                };
                if body["event"] != "COMMENT" || !body["commit_id"].is_string() || !comments.iter().all(is_in_diff) {
                    return (422, json!({"message": "Line could not be resolved"}), None);
                }
                self.review_comments.extend(
                    comments
                        .iter()
                        .map(|comment| written(comment["line"].as_u64().unwrap() as usize, &comment["body"])),
                );
            }
            _ => return (404, Value::Null, None),
        }
        (201, json!({}), None)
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
        added.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch.write(
            "../event.json",
            json!({"pull_request": {"number": 7, "base": {"sha": base}, "head": {"sha": scratch.commit()}}})
                .to_string(),
        );

        let server = Server::http("127.0.0.1:0").unwrap();
        let file = |(path, text): &(String, &str)| json!({"filename": path, "patch": format!("@@ -0,0 +1,9 @@\n+{}", text.trim_end().replace('\n', "\n+"))});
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
                assert!(request.headers().iter().any(|header| header.value == format!("Bearer {TOKEN}")));
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let (status, reply, header) =
                    state.lock().unwrap().answer(request.method().as_str(), request.url(), body);
                let response = Response::from_string(reply.to_string()).with_status_code(status);
                request
                    .respond(
                        header
                            .into_iter()
                            .fold(response, |response, header| response.with_header(header.parse::<Header>().unwrap())),
                    )
                    .unwrap();
            }
        });
        Self { scratch, github }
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
                && scratch.snapshot().values().all(|(bytes, _)| !String::from_utf8_lossy(bytes).contains(TOKEN))
        );
        run
    }
}

#[test]
fn with_no_inputs_it_annotates_summarises_and_sets_outputs() {
    let pull = PullRequest::new();
    let run = pull.run(&[]);
    assert_eq!((run.status, run.out.matches("::error file=").count()), (1, 2));
    assert!(pull.scratch.read("../summary").contains("2 new errors"));
    let output = pull.scratch.read("../output");
    assert!(output.starts_with("errors=2\nwarnings=0\n"));
    assert!(
        pull.scratch
            .read(output.split("patch-file=").nth(1).unwrap().trim())
            .contains("+disable-model-invocation: true")
    );
    assert!(pull.github.lock().unwrap().comments.is_empty());
}

#[test]
fn outputs_are_set_even_when_it_cannot_run() {
    let pull = PullRequest::new();
    let run = pull.run(&[("SKILLFIT_HOSTS", "codx")]);
    assert!(run.status == 2 && run.out.contains("did you mean `codex`"));
    assert_eq!(pull.scratch.read("../output").lines().count(), 4);
}

#[test]
fn the_comment_updates_itself_and_no_one_elses() {
    let pull = PullRequest::new();
    let forged = json!({"id": 0, "body": "<!-- skillfit-report -->", "user": {"login": "someone", "type": "User"}});
    pull.github.lock().unwrap().comments = vec![forged.clone(); 3];
    pull.github.lock().unwrap().rate_limited_calls = 2;
    pull.run(&[("SKILLFIT_COMMENT", "true")]);
    pull.scratch.run("--fix");
    assert_eq!(pull.run(&[("SKILLFIT_COMMENT", "true")]).status, 0);
    let comments = &pull.github.lock().unwrap().comments;
    assert!(
        comments.len() == 4
            && comments[0] == forged
            && comments[3]["body"].as_str().unwrap().contains("No new findings"),
        "{comments:?}"
    );
}

#[test]
fn suggestions_are_posted_once_and_a_422_loses_only_its_own() {
    let pull = PullRequest::new();
    let posted = || {
        pull.run(&[("SKILLFIT_SUGGESTIONS", "true")]);
        let comments = pull.github.lock().unwrap().review_comments.clone();
        comments
            .iter()
            .map(|comment| {
                format!(
                    "{} {}",
                    comment["id"],
                    comment["body"].as_str().unwrap().split_once("```suggestion\n").unwrap().1
                )
            })
            .collect::<Vec<_>>()
    };
    let expected =
        ["2 description: \"Explain code #4012 in a log.\"\n```\n", "4 disable-model-invocation: true\n---\n```\n"];
    pull.github.lock().unwrap().reach[1].1 = 1;
    assert_eq!(posted(), expected[..1]);
    pull.github.lock().unwrap().reach[1].1 = 9;
    assert_eq!(posted(), expected);
    assert_eq!(posted(), expected);
}

#[test]
fn a_read_only_token_falls_back_on_annotations() {
    let pull = PullRequest::new();
    pull.github.lock().unwrap().is_read_only = true;
    let run = pull.run(&[
        ("SKILLFIT_COMMENT", "true"),
        ("SKILLFIT_SUGGESTIONS", "true"),
        ("SKILLFIT_SARIF", "true"),
        ("SKILLFIT_FAIL_ON", "never"),
    ]);
    assert_eq!(
        (
            run.status,
            run.out.matches("::warning title=skillfit::Could not").count(),
            run.out.matches("::error file=").count()
        ),
        (0, 3, 2)
    );
}

#[test]
fn the_upload_has_old_findings_too_and_happens_when_the_check_fails() {
    let pull = PullRequest::new();
    assert_eq!(pull.run(&[("SKILLFIT_SARIF", "true")]).status, 1);
    let upload = &pull.github.lock().unwrap().uploads[0];
    let mut sarif = String::new();
    flate2::read::GzDecoder::new(&BASE64_STANDARD.decode(upload["sarif"].as_str().unwrap()).unwrap()[..])
        .read_to_string(&mut sarif)
        .unwrap();
    assert_eq!(
        (sarif.matches("primaryLocationLineHash").count(), upload["ref"].as_str()),
        (3, Some("refs/pull/7/head"))
    );
}

#[test]
fn a_shallow_merge_checkout_fetches_its_base() {
    let mut pull = PullRequest::new();
    for arguments in [
        "switch -q --create merged HEAD~1",
        "merge -q --no-ff -m merge main",
        "config uploadpack.allowAnySHA1InWant true",
        "clone -q --no-local --depth 1 . ../checkout",
    ] {
        pull.scratch.git(arguments);
    }
    pull.scratch.project = pull.scratch.root.join("checkout");
    assert!(pull.run(&[]).out.contains("2 new errors"));
}
