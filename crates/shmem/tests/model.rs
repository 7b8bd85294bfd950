//! The latches and wake-ups under shuttle. A lost wake-up fails as a deadlock.

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::model::{check, spawn};
use cohort_shmem::{Latch, Segment, Wait, WaitList, Wakeups, latches};

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

#[test]
fn latch_excludes_and_loses_no_wake_up() {
    check(4000, || {
        // The halves are atomics only so that the scheduler may switch between their updates.
        let latch = leak(Latch::<(AtomicU64, AtomicU64), latches::BufferContent>::default());
        let write = move || {
            let pair = latch.exclusive();
            pair.0.store(pair.0.load() + 1);
            pair.1.store(pair.1.load() + 1);
        };
        let read = move || {
            let (first, second) = {
                let pair = latch.shared();
                (pair.0.load(), pair.1.load())
            };
            assert_eq!(first, second);
        };
        for thread in [spawn(write), spawn(read), spawn(write), spawn(read)] {
            thread.join().unwrap();
        }
        assert_eq!(latch.shared().1.load(), 2);
    });
}

#[test]
fn wait_list_skips_only_wake_ups_that_nobody_needs() {
    check(2000, || {
        let (list, level) = (leak(WaitList::default()), leak(AtomicU32::default()));
        let waiters = [1, 2]
            .map(|wanted| spawn(move || list.wait(Wait::WalWriterMain, None, || level.load() >= wanted)));
        for next in [1, 2] {
            level.store(next);
            list.notify();
        }
        assert_eq!(waiters.map(|waiter| waiter.join().unwrap()), [true, true]);
    });
}

#[test]
fn a_backend_going_to_sleep_gets_either_the_mail_or_the_doorbell() {
    let wakeups = leak(Wakeups::new(&mut Segment::new(1 << 16).unwrap(), 1, 1).unwrap());
    let doorbell = wakeups.become_backend(0);
    check(1000, move || {
        let ringer = spawn(move || wakeups.ring(0));
        wakeups.set_asleep(0, true);
        let had_mail = wakeups.collect_mail(0);
        ringer.join().unwrap();
        let rang = rustix::io::read(doorbell, &mut [0u8; 8]).is_ok();
        assert!(had_mail || rang);
        wakeups.set_asleep(0, false);
        wakeups.collect_mail(0);
    });
}
