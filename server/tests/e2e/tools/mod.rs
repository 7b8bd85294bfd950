//! `cohort check`, `cohort inspect` and `cohort backup`, and what it takes to damage a folder for them.

mod backup;
mod check;
mod inspect;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use cohort_disk::page::Page;
use cohort_disk::{Folder, PageFolder};
use nix::sys::signal::Signal;

use crate::harness::Server;

pub const PAGE: usize = cohort_disk::page::SIZE;

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn command(data: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cohort"));
    command.args(arguments).arg("--data").arg(data);
    command
}

#[track_caller]
pub fn run(data: &Path, arguments: &[&str]) -> Ran {
    let output = command(data, arguments).output().expect("the tool to start");
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!err.contains("panicked at"), "{err}");
    Ran { status: output.status.code().expect("an exit status"), out, err }
}

/// What a command prints, if it succeeds.
#[track_caller]
pub fn output(data: &Path, arguments: &[&str]) -> String {
    let ran = run(data, arguments);
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    ran.out
}

#[track_caller]
pub fn assert_sound(data: &Path) {
    assert_eq!(output(data, &["check"]), "");
}

#[track_caller]
pub fn assert_has(text: &str, fragment: &str) {
    assert!(text.contains(fragment), "no `{fragment}` in:\n{text}");
}

pub fn stop(server: &mut Server) {
    assert!(server.stop_with(Signal::SIGINT).success());
}

/// The name of the file whose line in `inspect files` ends with `holds`.
#[track_caller]
pub fn file_of(data: &Path, holds: &str) -> String {
    let listing = output(data, &["inspect", "files"]);
    let line = listing.lines().find(|line| line.ends_with(holds));
    line.unwrap_or_else(|| panic!("no {holds} in:\n{listing}")).split(' ').next().unwrap().into()
}

/// Changes a file's bytes.
pub fn edit(data: &Path, file: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(data.join(file)).unwrap();
    change(&mut bytes);
    fs::write(data.join(file), bytes).unwrap();
}

/// Changes a page and gives it a valid checksum, as a fault in the engine would.
pub fn forge(data: &Path, file: &str, block: u64, change: impl FnOnce(&mut Page)) {
    let (folder, number) = file.split_once('/').unwrap();
    let bits = if folder == "clog" { 5 } else { 30 };
    let files = PageFolder::new(Folder::at(&data.join(folder)), bits);
    let (key, mut page) = (number.parse::<u64>().unwrap() << bits | block, [0; PAGE]);
    files.read(key, &mut page).unwrap();
    change(&mut page);
    files.write_unprotected(&[key], &mut [page]).unwrap();
}

/// Every file of a stopped server's folder.
#[derive(PartialEq, Eq)]
pub struct Contents(BTreeMap<PathBuf, Vec<u8>>);

impl Contents {
    pub fn of(data: &Path) -> Self {
        let folders = ["", "pages", "clog", "wal"].map(|name| fs::read_dir(data.join(name)).unwrap());
        let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
        Self(
            paths.filter(|path| path.is_file()).map(|path| (path.clone(), fs::read(path).unwrap())).collect(),
        )
    }

    pub fn restore(&self, data: &Path) {
        Self::of(data).0.keys().for_each(|path| fs::remove_file(path).unwrap());
        for (path, bytes) in &self.0 {
            fs::write(path, bytes).unwrap();
            fs::set_permissions(path, PermissionsExt::from_mode(0o600)).unwrap();
        }
    }
}
