//! The program from end to end, on throwaway servers.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use cohort_bench::{Connection, Throwaway};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_cohort-bench");
const SMALL: &str = "--set shared_buffers=64MB";

/// The current folder of the program.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    fn spawn(&self, line: &str) -> Child {
        let mut command = Command::new(PROGRAM);
        command.args(line.split_whitespace()).current_dir(&self.0);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn succeeds(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.spawn(line).wait_with_output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    fn fails(&self, line: &str, expected: &str) -> String {
        let Output { status, stderr, .. } = self.spawn(line).wait_with_output().unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(
            matches!(status.code(), Some(1 | 2)) && stderr.contains(expected),
            "{line}: {status}: {stderr}"
        );
        stderr
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            fs::read_dir(&self.0).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The processes that have it as their current folder.
    fn users(&self) -> usize {
        let own = self.0.path().canonicalize().unwrap();
        let folders =
            fs::read_dir("/proc").unwrap().filter_map(|it| fs::read_link(it.ok()?.path().join("cwd")).ok());
        folders.filter(|folder| folder.starts_with(&own)).count()
    }
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("it never happened");
}

fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

/// A server that the program does not own, its URL, and a session with it.
async fn other_server() -> (Throwaway, String, Connection) {
    let settings = [("shared_buffers".into(), "64MB".into())];
    let server =
        Throwaway::start(Path::new(PROGRAM), env!("CARGO_TARGET_TMPDIR").as_ref(), &settings).await.unwrap();
    let [password, port] = ["password", "port"].map(|name| server.settings().get(name).unwrap());
    let db = Connection::open(server.settings()).await.unwrap();
    (server, format!("postgres://postgres:{password}@127.0.0.1:{port}/postgres"), db)
}

async fn schemas(db: &mut Connection) -> Vec<String> {
    let rows =
        db.query("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'cohort%' ORDER BY 1", &[]).await;
    rows.unwrap().iter().map(|row| row.get(0).unwrap()).collect()
}

#[test]
fn a_sweep_gives_a_table_json_and_a_chart_and_leaves_nothing_else() {
    let folder = Folder::new();
    let text =
        folder.succeeds(&format!("run tpcb -c 1,3,7 -j 2 -t 101 {SMALL} --json out.json --svg out.svg"));
    assert!(text.contains("tpcb, scale 1, 7 clients") && text.matches("hold").count() == 3, "{text}");
    assert_eq!(folder.names(), ["out.json", "out.svg"]);
    assert!(folder.read("out.svg").contains("Clients (logarithmic scale)"));

    let all = folder.json("out.json");
    assert_eq!(
        (&all["format"], &all["servers"][0]["settings"]),
        (&json!(1), &json!({"shared_buffers": "64MB"}))
    );
    let case = &all["cases"][2];
    assert_eq!(
        [&case["workload"], &case["clients"], &case["options"]["scale"]],
        [&json!("tpcb"), &json!(7), &json!(1)]
    );
    let trial = &case["results"][0]["trials"][0];
    assert_eq!((&trial["transactions"], &trial["tps"]), (&json!(101), &case["results"][0]["tps"]["median"]));
    for figure in ["/latency_ms/p99.9", "/generator_cpu_us", "/server_cpu_us", "/counters/wal_bytes"] {
        assert!(trial.pointer(figure).unwrap().as_f64().unwrap() > 0.0, "{figure} in {trial}");
    }
}

#[tokio::test]
async fn a_comparison_at_a_fixed_rate_keeps_the_password_to_itself() {
    let (folder, (server, url, mut db)) = (Folder::new(), other_server().await);
    let text = folder.succeeds(&format!(
        "compare hot-row,wal-message --against {url} {SMALL} --rate 200 -T 0.3 --rounds 2 --seed 1 \
         --json out.json --svg p99.svg --ratio-svg ratio.svg"
    ));
    let all = folder.json("out.json");
    let results = &all["cases"][1]["results"];
    assert!(
        results[0]["p99_ratio"]["min"].as_f64().unwrap() > 0.0 && results[1]["p99_ratio"].is_null(),
        "{all}"
    );
    assert_eq!(results[1]["trials"].as_array().unwrap().len(), 2);
    assert!(folder.read("ratio.svg").contains("p99 latency relative to Cohort"));

    let password = server.settings().get("password").unwrap();
    let errors = [
        folder.fails(&format!("run tpcb {url}"), "a URL belongs after --url"),
        folder.fails(&format!("run tpcb --url {url}x"), "does not exist"),
    ];
    let files = folder.names().into_iter().map(|name| folder.read(&name));
    assert!(files.chain(errors).chain([text]).all(|text| !text.contains(&password)));
    assert!(schemas(&mut db).await.is_empty());
}

#[tokio::test]
async fn runs_reuse_what_init_loaded_and_touch_nothing_else() {
    let (folder, (_server, url, mut db)) = (Folder::new(), other_server().await);
    db.batch("CREATE TABLE pgbench_history AS SELECT 7 AS mine; CREATE SCHEMA cohort_bench_tpcb_2")
        .await
        .unwrap();
    assert_eq!(folder.succeeds(&format!("init tpcb --url {url}")), "loaded the schema cohort_bench_tpcb_1\n");
    assert!(folder.succeeds(&format!("init select-only --url {url}")).starts_with("already"));
    folder.succeeds(&format!("run tpcb -t 25 --url {url}"));
    folder.fails(&format!("run tpcb --scale 2 --url {url}"), "cohort-bench did not make it");

    assert_eq!(schemas(&mut db).await, ["cohort_bench_tpcb_1", "cohort_bench_tpcb_2"]);
    let counts =
        "SELECT mine, (SELECT count(*) FROM cohort_bench_tpcb_1.pgbench_history) FROM pgbench_history";
    let row = db.query_one(counts, &[]).await.unwrap();
    assert_eq!([0, 1].map(|column| row.get::<i64>(column).unwrap()), [7, 25]);
}

#[tokio::test]
async fn conflicts_are_retried_and_a_broken_invariant_fails_the_run() {
    let (folder, (_server, url, mut db)) = (Folder::new(), other_server().await);
    folder.succeeds(&format!("init tpcb --url {url}"));
    // With one branch, each of these transactions conflicts with any that overlaps it.
    let strict = format!("{url}?options=-c%20default_transaction_isolation%3Dserializable");
    folder.succeeds(&format!("run tpcb -c 8 -t 100 --url {strict} --json out.json"));
    let trial = &folder.json("out.json")["cases"][0]["results"][0]["trials"][0];
    assert!(trial["retries_per_transaction"].as_f64().unwrap() > 0.0, "{trial}");

    // The run notes the balances first, and then waits for this lock.
    db.batch("BEGIN; UPDATE cohort_bench_tpcb_1.pgbench_branches SET bbalance = bbalance + 1").await.unwrap();
    let run = folder.spawn(&format!("run tpcb -c 1 -t 5 --url {url}"));
    while db.value::<u32>("SELECT count(*) FROM pg_locks WHERE NOT granted", &[]).await.unwrap() == 0 {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    db.batch("COMMIT").await.unwrap();
    let Output { status, stderr, .. } = run.wait_with_output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(status.code() == Some(1) && stderr.contains("an invariant does not hold"), "{stderr}");
}

#[tokio::test]
async fn an_interrupted_run_cleans_up() {
    let (folder, (_server, url, mut db)) = (Folder::new(), other_server().await);
    let mut run =
        folder.spawn(&format!("compare hot-row -T 1000 --url {url} --against-set shared_buffers=64MB"));
    let clients =
        "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'cohort-bench%' AND query <> ''";
    while db.value::<u32>(clients, &[]).await.unwrap() < 8 {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    assert_eq!((folder.names().len(), schemas(&mut db).await.len()), (1, 1));
    signal(&run, Signal::SIGINT);
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!((folder.names().len(), schemas(&mut db).await.len()), (0, 0));
    wait_until(|| folder.users() == 0);
}

#[test]
fn the_server_dies_with_a_generator_that_is_killed() {
    let folder = Folder::new();
    let mut run = folder.spawn(&format!("run hot-row -T 1000 {SMALL}"));
    wait_until(|| folder.users() > 4);
    signal(&run, Signal::SIGKILL);
    run.wait().unwrap();
    wait_until(|| folder.users() == 0);
}

#[test]
fn every_experiment_runs() {
    let folder = Folder::new();
    let list = folder.succeeds("experiment");
    let names: Vec<_> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names.len(), 7);
    for name in names {
        let size = match name {
            "hot" => "--scale 1",
            "extension-lock" => "--tables 3",
            _ => "",
        };
        let text =
            folder.succeeds(&format!("experiment {name} {size} -t 10 -c 2 --backends 2 --rounds 1 {SMALL}"));
        assert!(text.contains("tps ratio"), "{text}");
        let all = folder.json(&format!("bench-results/{name}.json"));
        assert_eq!(
            (&all["baseline"], &all["cases"][0]["backends"]),
            (&all["servers"][0]["label"], &json!(2))
        );
        assert!(
            folder.read(&format!("bench-results/{name}.svg")).contains(all["baseline"].as_str().unwrap())
        );
    }
    assert_eq!(folder.names(), ["bench-results"]);
}

#[test]
fn bad_options_are_refused() {
    let folder = Folder::new();
    for (line, expected) in [
        ("run tpcz", "possible values"),
        ("run tpcb --clients 0", "not in 1..="),
        ("run tpcb --seconds 0", "more than 0"),
        ("run tpcb --seconds NaN", "expected 0 to"),
        ("run tpcb -T 1 -t 1", "cannot be used with"),
        ("run tpcb --tables 2", "--tables does not apply to tpcb"),
        ("run wal-message --message-bytes 15", "not in 16..="),
        ("run tpcb --url host=/no-such-folder --set work_mem=1MB", "cannot be used with"),
        ("run tpcb --set port=1", "chooses that itself"),
        ("run tpcb --set shared_bufers=1GB", "shared_buffers"),
        ("run tpcb --json no/such.json", "a folder that exists"),
        ("run tpcb --data-parent nowhere", "cannot make a data folder"),
        ("run tpcb --ratio-svg out.svg", "two servers"),
        ("init tpcb --url host=/no-such-folder --clients 2", "init takes only"),
        ("experiment hot --set hot_updates=off", "varies hot_updates"),
        ("experiment all --svg out.svg", "use --out"),
    ] {
        folder.fails(line, expected);
    }
    assert!(folder.names().is_empty());
}
