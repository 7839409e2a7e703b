//! A throwaway project and home folder, and the binary run inside them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const DEPLOY: &str = "\
    ---\nname: ship\ndescription: Deploy the shop to production.\n---\n\n1. Run `kubectl \
    apply -f k8s/`.\n";
pub const LOSES_TEXT: &str = "---\ndescription: Explain code #4012 in a log.\n---\nAnswer.\n";

pub fn skill(description: &str) -> String {
    format!("---\ndescription: {description}\n---\nAnswer in the chat.\n")
}

pub fn at(name: &str) -> String {
    format!(".claude/skills/{name}/SKILL.md")
}

pub struct Scratch {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub project: PathBuf,
}

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("exit {}: {}{}", self.status, self.out, self.err))
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self::within(tempfile::tempdir().unwrap())
    }

    pub fn within(folder: tempfile::TempDir) -> Self {
        let root = dunce::canonicalize(folder.path()).unwrap();
        ["project", "home"]
            .iter()
            .for_each(|name| fs::create_dir(root.join(name)).unwrap());
        Self {
            project: root.join("project"),
            root,
            _folder: folder,
        }
    }

    pub fn with<P: AsRef<Path>, T: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, T)>) -> Self {
        let scratch = Self::new();
        files
            .into_iter()
            .for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    /// Paths count from the project, so the home folder is `../home`.
    pub fn write(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        fs::write(self.make_room(path), text).unwrap();
    }

    pub fn make_room(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref().strip_prefix("..").map_or_else(
            |_| self.project.join(&path),
            |outside| self.root.join(outside),
        );
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    #[cfg(unix)]
    pub fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.make_room(path)).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let inherited = ["PATH", "SystemRoot"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        command
            .current_dir(&self.project)
            .env_clear()
            .envs(inherited)
            .stdin(Stdio::null());
        command
            .env("HOME", self.root.join("home"))
            .env("USERPROFILE", self.root.join("home"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn skillfit(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_skillfit"));
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.skillfit(arguments))
    }

    pub fn findings(&self, arguments: &str) -> Vec<Value> {
        self.run(&format!("check --json {arguments}")).json()["findings"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn rules(&self, arguments: &str) -> Vec<String> {
        self.findings(arguments)
            .iter()
            .map(|finding| finding["rule"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn git(&self, arguments: &str) -> String {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "init.defaultBranch=main",
        ];
        let run = Run::of(
            self.command("git")
                .args(identity)
                .args(shlex::split(arguments).unwrap()),
        );
        assert_eq!(run.status, 0, "git {arguments}: {}", run.err);
        run.out.trim().to_owned()
    }

    pub fn commit(&self) -> String {
        for arguments in ["init -q", "add -A", "commit -q --allow-empty -m change"] {
            self.git(arguments);
        }
        self.git("rev-parse HEAD")
    }

    /// The bytes and mode of everything but git's files and skillfit's own state.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, (Vec<u8>, String)> {
        let entries = ignore::WalkBuilder::new(&self.root)
            .standard_filters(false)
            .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".local")
            .build();
        let describe = |path: PathBuf| {
            (
                path.strip_prefix(&self.root).unwrap().to_owned(),
                (
                    fs::read(&path).unwrap_or_default(),
                    format!("{:?}", path.symlink_metadata().unwrap().permissions()),
                ),
            )
        };
        entries
            .skip(1)
            .map(|entry| describe(entry.unwrap().into_path()))
            .collect()
    }
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path as skillfit writes it on every system.
pub fn with_slashes(path: &std::path::Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}
