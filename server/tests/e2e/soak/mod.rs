//! A long run of mixed work with random kills, in which nothing may be lost and nothing may leak.
//!
//! ```text
//! |  kills  |            calm             |  kills  |     a quarter, a half, a quarter
//!           | warm-up |  early  |  late   |
//! ```
//!
//! A kill starts every process afresh, which would hide a leak. So each gauge's peak in the late
//! part of the calm is compared with its peak in the early part. The peak of the last quarter is
//! compared with all before it, which shows what each recovery leaves behind.

mod client;
mod gauges;
mod work;

use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use nix::sys::signal::Signal;

use crate::harness::{Server, Session, assert_index_agrees, seed};
use crate::tools;
use client::{Client, Shared};
use gauges::Samples;

const SAMPLES: u32 = 240;

struct Plan {
    length: Duration,
    clients: u32,
    /// Pieces of work a second, from all clients together.
    rate: u32,
    /// About how many kills fall in each of the two quarters that have any.
    kills: u32,
}

#[test]
fn a_short_soak_loses_nothing() {
    soak(&Plan { length: Duration::from_secs(6), clients: 12, rate: 200, kills: 2 });
}

#[test]
#[ignore = "takes 20 minutes"]
fn a_long_soak_levels_off() {
    let option = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect("a number"));
    let seconds = option("COHORT_SOAK_SECONDS", 1200);
    let samples = soak(&Plan {
        length: Duration::from_secs(seconds.into()),
        clients: option("COHORT_SOAK_CLIENTS", 512),
        rate: option("COHORT_SOAK_RATE", 1000),
        kills: seconds.div_ceil(60),
    });
    assert_eq!(samples.still_growing(), [""; 0]);
}

fn soak(plan: &Plan) -> Samples {
    let mut server = Server::with(&[
        &format!("max_connections={}", plan.clients * 2 + 10),
        &format!("max_prepared_transactions={}", plan.clients),
        "shared_buffers=16MB",
        "transaction_buffers=32kB",
        "max_wal_size=64MB",
    ]);
    server.let_live(plan.length * 2 + Duration::from_mins(5));
    server.restart();
    server.connect().run(&work::schema(plan.clients));

    let shared = Shared::new(&server, plan);
    let (samples, clients) = thread::scope(|scope| {
        let _stop = shared.stop_on_drop();
        let threads: Vec<_> =
            (0..plan.clients).map(|id| Client::new(id, &shared)).map(|it| scope.spawn(|| it.run())).collect();
        let samples = watch_and_kill(&mut server, plan, &shared);
        shared.stop();
        (samples, threads.into_iter().map(|it| it.join().expect("a client to succeed")).collect::<Vec<_>>())
    });

    server.crash_and_start();
    clients.into_iter().for_each(|client| client.settle(&server));
    audit(&mut server.connect());
    println!("{}\n{samples}", shared.tally());
    tools::stop(&mut server);
    tools::assert_sound(&server.data());
    samples
}

fn watch_and_kill(server: &mut Server, plan: &Plan, shared: &Shared) -> Samples {
    let (start, mut random, mut samples) = (Instant::now(), Rng::with_seed(seed()), Samples::default());
    let quarter = SAMPLES / 4;
    let mut moments: Vec<_> = (1..quarter).chain(3 * quarter..SAMPLES).collect();
    random.shuffle(&mut moments);
    moments.truncate(2 * plan.kills as usize);
    for tick in 0..SAMPLES {
        thread::sleep((plan.length * tick / SAMPLES).saturating_sub(start.elapsed()));
        if shared.is_stopped() {
            break;
        }
        let sample = samples.take(server);
        if plan.length >= Duration::from_mins(1) && tick % 4 == 0 {
            println!("{:5} s {:8} done  {sample}", start.elapsed().as_secs(), shared.done());
        }
        if moments.contains(&tick) {
            shared.upheavals.fetch_add(1, Ordering::SeqCst);
            kill(server, &mut random);
            shared.upheavals.fetch_add(1, Ordering::SeqCst);
        }
    }
    samples
}

fn kill(server: &mut Server, random: &mut Rng) {
    // Kills come faster than checkpoints, and the one after a recovery is too early to trim the clog.
    if random.u8(..3) == 0 {
        server.connect().run("CHECKPOINT");
    }
    let children = server.children();
    match random.usize(..children.len() + 2).checked_sub(2) {
        Some(child) => server.crash_child(&children[child].name),
        None if random.bool() => server.crash_and_start(),
        None => {
            server.stop_with(Signal::SIGKILL);
            server.start();
        }
    }
}

fn audit(session: &mut Session) {
    assert_eq!(session.numbers(work::INVARIANTS), [0; 3], "{}", work::INVARIANTS);
    assert_eq!(session.number("SELECT count(*) FROM pg_prepared_xacts"), 0);
    for (table, key) in [
        ("clients", "id"),
        ("accounts", "id"),
        ("accounts", "balance"),
        ("jobs", "id"),
        ("tallies", "id"),
        ("documents", "id"),
        ("doctors", "team"),
    ] {
        assert_index_agrees(session, table, key);
    }
}
