//! Git over HTTP on loopback, for those who have the token.
#![cfg(unix)]

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use tiny_http::{Header, Request, Response, Server};

/// The address under which the repositories in `folder` are served.
pub fn serve_privately(folder: &Path, token: &str) -> String {
    let server = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    let (folder, login) = (
        folder.to_owned(),
        format!(
            "basic {}",
            BASE64_STANDARD.encode(format!("x-access-token:{token}"))
        ),
    );
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let response = match header(&request, "authorization") == login {
                true => answer(&folder, &mut request),
                false => Response::from_data("").with_status_code(401),
            };
            request.respond(response).unwrap();
        }
    });
    url
}

fn header(request: &Request, name: &'static str) -> String {
    request
        .headers()
        .iter()
        .find(|header| header.field.equiv(name))
        .map(|header| header.value.to_string())
        .unwrap_or_default()
}

fn answer(folder: &Path, request: &mut Request) -> Response<std::io::Cursor<Vec<u8>>> {
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let mut git = Command::new("git");
    git.arg("http-backend")
        .env("HOME", folder.join("home"))
        .env("GIT_PROJECT_ROOT", folder)
        .env("GIT_HTTP_EXPORT_ALL", "1");
    git.env("REQUEST_METHOD", request.method().as_str())
        .env("PATH_INFO", path)
        .env("QUERY_STRING", query);
    git.env("CONTENT_TYPE", header(request, "content-type"))
        .env("GIT_PROTOCOL", header(request, "git-protocol"));
    let (mut git, mut body) = (
        git.stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
        Vec::new(),
    );
    request.as_reader().read_to_end(&mut body).unwrap();
    git.stdin.take().unwrap().write_all(&body).unwrap();
    let output = git.wait_with_output().unwrap().stdout;
    let (head, body) = output.split_at(memchr::memmem::find(&output, b"\r\n\r\n").unwrap() + 4);
    let content_type = String::from_utf8_lossy(head)
        .lines()
        .find(|line| line.starts_with("Content-Type"))
        .unwrap()
        .parse::<Header>();
    Response::from_data(body).with_header(content_type.unwrap())
}
