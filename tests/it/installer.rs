//! `action/install.sh` against a loopback mock of GitHub's releases.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tiny_http::{Response, Server};

use crate::scratch::{Run, Scratch, in_repository};

const ARCHIVE: &str = "skillfit-Linux-X64.tar.gz";
const RUNS: &str = "#!/bin/sh\necho skillfit\n";

#[derive(Clone, Copy, PartialEq)]
enum Release {
    Public,
    /// Its public address leads to a sign-in page, as on an Enterprise Server.
    Private,
    Missing,
    Tampered,
}

struct Runner {
    scratch: Scratch,
    server: String,
}

impl Runner {
    fn new(release: Release, program: &str) -> Self {
        let scratch = Scratch::with([
            ("skillfit", program),
            ("bin/cargo", "#!/bin/sh\ntouch \"$HOME/built\"\n"),
        ]);
        for program in ["skillfit", "bin/cargo"] {
            std::fs::set_permissions(
                scratch.project.join(program),
                PermissionsExt::from_mode(0o755),
            )
            .unwrap();
        }
        let archive = scratch
            .command("tar")
            .args(["-cz", "skillfit"])
            .output()
            .unwrap()
            .stdout;
        let summed = if release == Release::Tampered {
            b"other"
        } else {
            &archive[..]
        };
        let digest = <sha2::Sha256 as sha2::Digest>::digest(summed);
        let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        let checksum = format!("{hex} *{ARCHIVE}\n").into_bytes();
        let server = Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.server_addr());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let has_token = request
                    .headers()
                    .iter()
                    .any(|header| header.value == "Bearer secret");
                let body = answer(release, request.url(), has_token, &archive, &checksum);
                let status = if body.is_some() { 200 } else { 404 };
                request
                    .respond(Response::from_data(body.unwrap_or_default()).with_status_code(status))
                    .unwrap();
            }
        });
        Self {
            scratch,
            server: url,
        }
    }

    /// Only a stand-in for cargo is ever on the path, and only if `variables` puts it there.
    fn install(&self, variables: &[(&str, &str)]) -> Run {
        let tools = self.scratch.make_room("tools/x").with_file_name("");
        for tool in "bash curl sed head mktemp grep tr cut tar gzip sha256sum touch".split(' ') {
            let real = Run::of(
                self.scratch
                    .command("sh")
                    .args(["-c", &format!("command -v {tool}")]),
            )
            .out;
            std::os::unix::fs::symlink(real.trim(), tools.join(tool)).ok();
        }
        let mut command = self.scratch.command("bash");
        command
            .arg(in_repository("action/install.sh"))
            .env("GITHUB_ACTION_PATH", in_repository(""))
            .env("PATH", tools);
        command
            .env("RUNNER_TEMP", &self.scratch.root)
            .env("GITHUB_OUTPUT", self.scratch.root.join("output"));
        command
            .env("GITHUB_SERVER_URL", &self.server)
            .env("GITHUB_API_URL", format!("{}/api", self.server));
        command.envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("REPOSITORY", "o/skillfit"),
            ("TOKEN", "secret"),
        ]);
        Run::of(command.envs(variables.iter().copied()))
    }

    fn installed(&self) -> String {
        self.scratch.read(
            self.scratch
                .read("../output")
                .trim()
                .trim_start_matches("binary="),
        )
    }
}

fn answer(
    release: Release,
    url: &str,
    has_token: bool,
    archive: &[u8],
    checksum: &[u8],
) -> Option<Vec<u8>> {
    let uploader =
        json!({"id": 9, "following_url": "https://example.invalid/following{/other_user}"});
    let assets = json!({"id": 8, "assets": [
        {"id": 1, "name": ARCHIVE, "uploader": uploader},
        {"uploader": uploader, "name": format!("{ARCHIVE}.sha256"), "id": 2},
    ]});
    match url.strip_prefix("/api/repos/o/skillfit/releases/") {
        _ if release == Release::Missing => None,
        Some(_) if !has_token => None,
        Some("assets/1") => Some(archive.to_vec()),
        Some("assets/2") => Some(checksum.to_vec()),
        Some(_) => Some(serde_json::to_vec_pretty(&assets).unwrap()),
        None if has_token => panic!("the token went to {url}"),
        None if release == Release::Private => Some(b"<html>Sign in</html>".to_vec()),
        None => Some(
            if url.ends_with(".sha256") {
                checksum
            } else {
                archive
            }
            .to_vec(),
        ),
    }
}

#[test]
fn a_release_is_installed_in_public_or_with_the_token() {
    for release in [Release::Public, Release::Private] {
        let runner = Runner::new(release, RUNS);
        let run = runner.install(&[]);
        assert_eq!((run.status, &*run.err), (0, ""), "{}", run.out);
        assert_eq!(runner.installed(), RUNS);
    }
}

#[test]
fn a_server_without_the_release_says_so_and_can_be_pointed_elsewhere() {
    let (runner, elsewhere) = (
        Runner::new(Release::Missing, RUNS),
        Runner::new(Release::Public, RUNS),
    );
    let run = runner.install(&[]);
    assert!(
        run.status == 2
            && ["404", "no Rust here", "`releases`"]
                .iter()
                .all(|words| run.out.contains(words)),
        "{}",
        run.out
    );
    assert_eq!(
        runner
            .install(&[(
                "RELEASES",
                &format!("{}/o/skillfit/releases", elsewhere.server)
            )])
            .status,
        0
    );
    assert_eq!(runner.installed(), RUNS);
}

#[test]
fn a_binary_that_cannot_run_here_is_built_instead_and_the_reason_is_given() {
    let runner = Runner::new(
        Release::Public,
        "#!/bin/sh\necho 'version GLIBC_2.39 not found' >&2\nexit 1\n",
    );
    let run = runner.install(&[]);
    assert!(
        run.status == 2 && run.out.contains("GLIBC_2.39 not found"),
        "{}",
        run.out
    );
    let run = runner.install(&[(
        "PATH",
        &format!("{0}/bin:{0}/tools", runner.scratch.project.display()),
    )]);
    assert!(
        run.status == 0
            && run.out.contains("musl")
            && runner.scratch.root.join("home/built").exists(),
        "{}",
        run.out
    );
}

#[test]
fn a_wrong_checksum_installs_nothing() {
    let runner = Runner::new(Release::Tampered, RUNS);
    let run = runner.install(&[]);
    assert!(
        run.status == 2
            && run.out.contains("checksum")
            && !runner.scratch.root.join("output").exists()
    );
}
