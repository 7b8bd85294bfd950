//! Data folders that earlier builds have left, which every later one must open.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::harness::Server;
use crate::tools::output;

fn tar(archive: &Path, data: &Path, arguments: &[&str]) {
    let status = Command::new("tar").arg("-zf").arg(archive).arg("-C").arg(data).args(arguments).status();
    assert!(status.expect("tar to start").success(), "tar failed on {}", archive.display());
}

/// Kills the server, and starts it on the stored folder once a copy of that has passed `cohort check`.
/// If there is none yet, `COHORT_REWRITE` stores the server's own. One that exists is never replaced.
pub fn start_on(server: &mut Server, name: &str, settings: &[String]) {
    let archive = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/sql/formats/{name}.tar.gz"));
    let data = &server.data();
    server.crash();
    if !archive.exists() && env::var_os("COHORT_REWRITE").is_some() {
        // The certificate and the socket are made anew at each start.
        let left_out = ["--exclude=server.*", "--exclude=.s.PGSQL.*"];
        tar(&archive, data, &[&left_out[..], &["-c", "--owner=0", "--group=0", "--sort=name", "."]].concat());
    }
    let unpack = || {
        fs::remove_dir_all(data).and_then(|()| fs::create_dir(data)).unwrap();
        tar(&archive, data, &["-x", "--no-same-owner"]);
    };
    unpack();
    let options = settings.iter().flat_map(|setting| ["--set", setting]);
    assert_eq!(output(data, &["check"].into_iter().chain(options).collect::<Vec<_>>()), "");
    unpack();
    server.start();
}
