//! The program `cohort-client` against a real server: the `cohort` beside it, which
//! `cargo test --workspace` builds.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use cohort_client::Client;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

const CLIENT: &str = env!("CARGO_BIN_EXE_cohort-client");
const PASSWORD: &str = "a:b@c";
const PATIENCE: Duration = Duration::from_mins(1);

struct Server {
    process: Child,
    home: TempDir,
    port: u16,
}

/// The exit status, standard output and standard error.
type Outcome = (i32, String, String);

impl Server {
    fn new() -> Self {
        let home = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let log = File::create(home.path().join("log")).unwrap();
        let process = Command::new(Path::new(CLIENT).with_file_name("cohort"))
            .args(["serve", "--data", "data", "--port", &port.to_string(), "--set", "shared_buffers=8MB"])
            .env("COHORT_PASSWORD", PASSWORD)
            .current_dir(&home)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .expect("the server, from `cargo build -p cohort`");
        let server = Self { process, home, port };
        server.wait_for("SELECT true");
        server
    }

    fn client(&self, args: &[&str]) -> Command {
        let mut command = Command::new(CLIENT);
        command.arg("-w").args(args).current_dir(&self.home).env_clear().env("HOME", self.home.path());
        command.env("PGHOST", "127.0.0.1").env("PGPORT", self.port.to_string()).env("PGPASSWORD", PASSWORD);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, args: &[&str], input: &str) -> Outcome {
        let mut child = self.client(args).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        finish(child)
    }

    /// The rows as CSV.
    fn rows(&self, sql: &str) -> String {
        let (status, out, errors) = self.run(&["--csv", "-t"], sql);
        assert_eq!(status, 0, "{errors}");
        out
    }

    fn wait_for(&self, condition: &str) {
        let deadline = Instant::now() + PATIENCE;
        while self.run(&["--csv", "-tc", condition], "").1 != "t\n" {
            assert!(Instant::now() < deadline, "{condition}\n{}", self.read("log"));
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.home.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home.path().join(name)).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        signal(&self.process, Signal::SIGQUIT);
        self.process.wait().unwrap();
    }
}

fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).ok();
}

fn finish(child: Child) -> Outcome {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[track_caller]
fn assert_fails((status, _, errors): Outcome, expected: i32, message: &str) {
    assert!(status == expected && errors.contains(message), "{status}: {errors}");
}

#[test]
fn a_script_runs_up_to_its_first_error() {
    let server = Server::new();
    let script = [
        "\u{feff}CREATE TABLE t (id int, note text); -- it's; a comment",
        "COPY t FROM STDIN (FORMAT csv);",
        "1,\"a;b\"",
        "\\.",
        "INSERT INTO t VALUES (2, $$;\\q$$) RETURNING *;",
        "DROP TABLE IF EXISTS u;",
        "SELECT id,",
        "  nothing FROM t;",
        "DROP TABLE t;",
    ];
    server.write("script", script.join("\r\n"));
    let out =
        "CREATE TABLE\nCOPY 1\n id | note\n----+------\n  2 | ;\\q\n(1 row)\n\nINSERT 0 1\nDROP TABLE\n";
    let errors = "script:6: NOTICE:  table \"u\" does not exist, skipping\n\
        script:8: ERROR:  column \"nothing\" does not exist (42703)\nLINE 2:   nothing FROM t;\n          ^\n";
    assert_eq!(server.run(&["-f", "script"], ""), (3, out.into(), errors.into()));
    assert_eq!(server.rows("TABLE t"), "1,a;b\n2,;\\q\n");

    let steps = ["-1", "-c", "DELETE FROM t", "-f", "-", "-c", "SELECT 1 / 0"];
    assert_eq!(server.run(&steps, "TRUNCATE t").1, "DELETE 2\nTRUNCATE TABLE\n");
    assert_eq!(server.rows("SELECT count(*) FROM t"), "2\n");

    server.write("loop", "\\i loop");
    server.write("latin", b"\nSELECT '\xe9';");
    assert_fails(server.run(&["-f", "loop"], ""), 1, "more than 64 deep");
    assert_fails(server.run(&["-f", "latin"], ""), 1, "latin:2: the text is not UTF-8");
    assert_fails(server.run(&["-f", "absent"], ""), 1, "cannot read absent");
    assert_fails(server.run(&[], "SELECT 'open;"), 3, "unterminated quoted string");
    assert_fails(server.run(&[], "\\restrict k\n\\echo a"), 1, "restricted");
    assert_fails(server.run(&[], "SELECT pg_terminate_backend(pg_backend_pid()); SELECT 1;"), 2, "FATAL");
}

#[test]
fn csv_and_copy_keep_every_value() {
    let server = Server::new();
    server.rows(
        "CREATE TABLE t (v text); CREATE TABLE u (v text);
        INSERT INTO t VALUES ('007'), (''), (NULL), ('\\.'), (E'a,\"b\"\\r\\n\\\\.\\n'), (repeat('é', 100000));",
    );
    let csv = server.run(&["--csv", "-c", "TABLE t"], "").1;
    server.write("it's.csv", format!("\u{feff}{csv}"));
    server.rows("\\copy u FROM 'it''s.csv' (FORMAT csv, HEADER match)");
    server.rows(
        "\\copy (SELECT v FROM u) TO binary (FORMAT binary)\nTRUNCATE u;\n\\copy u from binary binary;",
    );
    assert_eq!(server.run(&["-c", "COPY u TO STDOUT (FORMAT csv, HEADER)"], "").1, csv);

    server.write("kept", "x\n".repeat(1_000_000));
    assert_fails(server.run(&["-c", "\\copy absent TO kept"], ""), 3, "42P01");
    assert_eq!(server.read("kept").len(), 2_000_000);
    assert_fails(server.run(&[], "CREATE TABLE n (n int);\n\\copy n FROM kept"), 3, "line 1");
    assert_fails(server.run(&["-c", "\\copy t TO absent/file"], ""), 1, "cannot write absent/file");
    assert_fails(server.run(&["-c", "\\copy t FROM data"], ""), 1, "cannot read data");
}

#[test]
fn backslash_commands_describe_the_catalog() {
    let server = Server::new();
    server.rows(
        "CREATE DATABASE shop; CREATE ROLE ann IN ROLE pg_monitor;\n\\c shop
        CREATE TABLE \"A_b\" (id int PRIMARY KEY, n numeric(4,1) DEFAULT 1); CREATE TABLE axb (a int REFERENCES \"A_b\");
        CREATE INDEX by_n ON \"A_b\" (n);",
    );
    assert_eq!(server.rows("\\l s*\n\\du a?n"), "shop,postgres,UTF8\nann,cannot log in,pg_monitor\n");
    assert_eq!(server.rows("\\c shop\n\\dt a_b\n\\dt public.\"A\"*"), "public,A_b,table,postgres\n");
    let (_, described, _) = server.run(&["shop", "-c", "\\d \"A_b\""], "");
    for text in ["| numeric(4,1) |", "A_b_pkey PRIMARY KEY (id)", "CREATE INDEX by_n", "axb FOREIGN KEY (a)"]
    {
        assert!(described.contains(text), "{described}");
    }
    assert_fails(server.run(&["-c", "\\d absent"], ""), 1, "no relation named absent");
}

#[test]
fn the_password_file_must_be_private() {
    let server = Server::new();
    let attempt = || finish(server.client(&["-c", "SELECT"]).env_remove("PGPASSWORD").spawn().unwrap());
    assert_fails(attempt(), 2, "needs a password");
    server.write(".pgpass", format!("*:1:*:*:wrong\n127.0.0.1:{}:*:postgres:a\\:b@c\n", server.port));
    let set_mode =
        |mode| fs::set_permissions(server.home.path().join(".pgpass"), Permissions::from_mode(mode));
    set_mode(0o644).unwrap();
    assert_fails(attempt(), 2, "others have access");
    set_mode(0o600).unwrap();
    assert_eq!(attempt().0, 0);
    assert_fails(server.run(&["password=wrong"], ""), 2, "password authentication failed");
}

#[tokio::test]
async fn the_shell_and_the_library_check_certificates_alike() {
    const ENCRYPTED: &str = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    let (server, stranger) = (Server::new(), Server::new());
    let root = |server: &Server| format!("sslrootcert={}/data/server.crt", server.home.path().display());
    let (own, other) = (root(&server), root(&stranger));
    for (settings, expected) in [
        ("sslmode=prefer".to_owned(), Ok(true)),
        ("sslmode=disable".to_owned(), Ok(false)),
        (format!("sslmode=verify-full channel_binding=require host=localhost {own}"), Ok(true)),
        (format!("sslmode=verify-ca host=other.test {own}"), Ok(true)),
        (format!("sslmode=verify-full host=other.test {own}"), Err("not valid for name")),
        (format!("sslmode=require {other}"), Err("invalid peer certificate")),
        ("sslmode=verify-full sslrootcert=system".to_owned(), Err("invalid peer certificate")),
        ("sslmode=disable channel_binding=require".to_owned(), Err("channel binding")),
        ("sslmode=verify".to_owned(), Err("invalid sslmode")),
    ] {
        let port = server.port;
        let settings = format!("hostaddr=127.0.0.1 port={port} user=postgres password={PASSWORD} {settings}");
        let shell = server.run(&[&settings, "--csv", "-tc", ENCRYPTED], "");
        match (Client::connect(&settings).await, expected) {
            (Ok(client), Ok(expected)) => {
                assert_eq!(client.query_one(ENCRYPTED, &[]).await.unwrap().get::<_, bool>(0), expected);
                assert_eq!(shell.1, if expected { "t\n" } else { "f\n" });
            }
            (Err(error), Err(message)) => {
                assert!(error.to_string().contains(message), "{error}");
                assert_fails(shell, 2, message);
            }
            (result, _) => panic!("{settings}: {:?}", result.err()),
        }
    }
}

#[test]
fn ctrl_c_cancels_the_statement_and_ends_the_script() {
    let server = Server::new();
    let child = server.client(&["-c", "SELECT pg_sleep(600)", "-c", "CREATE TABLE t ()"]).spawn().unwrap();
    server.wait_for("SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    signal(&child, Signal::SIGINT);
    assert_fails(finish(child), 130, "57014");
    assert_eq!(server.rows("\\dt"), "");
}

#[test]
fn a_person_outlasts_errors_and_leaves_no_password_behind() {
    let server = Server::new();
    let terminal = nix::pty::openpty(None, None).unwrap();
    let end = || terminal.slave.try_clone().unwrap();
    let child =
        server.client(&[]).env("TERM", "vt100").stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
    drop(terminal.slave);
    let mut keyboard = File::from(terminal.master);
    let (screen, (sender, shown)) = (keyboard.try_clone().unwrap(), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        std::io::BufReader::new(screen).bytes().map_while(Result::ok).try_for_each(|byte| sender.send(byte))
    });
    let mut enter = |awaited: &str, line: &str| {
        let mut seen = Vec::new();
        while !seen.ends_with(awaited.as_bytes()) {
            let byte = shown.recv_timeout(PATIENCE);
            seen.push(byte.unwrap_or_else(|_| panic!("no {awaited} in {}", String::from_utf8_lossy(&seen))));
        }
        write!(keyboard, "{line}\r").unwrap();
    };
    enter("postgres=# ", "CREATE ROLE ann PASSWORD");
    enter("postgres-# ", "'hunter2'; BEGIN;");
    enter("postgres=*# ", "SELECT pg_sleep(600), '");
    enter("postgres'*# ", "';");
    server.wait_for("SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    signal(&child, Signal::SIGINT);
    enter("postgres=!# ", "\\q");
    assert_eq!(finish(child).0, 0);
    let history = server.read(".cohort_history");
    assert!(history.contains("BEGIN;") && !history.contains("hunter2"), "{history}");
    assert_eq!(
        fs::metadata(server.home.path().join(".cohort_history")).unwrap().permissions().mode() & 0o777,
        0o600
    );
}
