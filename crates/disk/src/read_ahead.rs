//! The I/O threads of a backend, which wait for the disk so that the event loop need not.

use std::sync::{Arc, LazyLock};
use std::task::Waker;

use cohort_shmem::{Wait, fiber, host};
use crossbeam_channel::{Sender, TryRecvError};

use crate::{File, page};

const THREADS: usize = 8;

struct Request {
    file: Arc<File>,
    offset: u64,
    done: Sender<()>,
    waker: Waker,
}

/// The threads start with the first request, which only a session's fiber makes.
static REQUESTS: LazyLock<Sender<Request>> = LazyLock::new(|| {
    let (sender, receiver) = crossbeam_channel::unbounded();
    for _ in 0..THREADS {
        let receiver = receiver.clone();
        std::thread::spawn(move || {
            for Request { file, offset, done, waker } in receiver {
                // The session reads the page again, and meets any error itself.
                let _ = file.read_at(offset, &mut [0; page::SIZE]);
                drop(done);
                waker.wake();
            }
        });
    }
    sender
});

pub(crate) fn warm(file: Arc<File>, offset: u64) {
    if host::simulation().is_some() {
        return fiber::wait(Wait::DataFileRead, Some(host::now()));
    }
    let (done, finished) = crossbeam_channel::bounded(0);
    if REQUESTS.send(Request { file, offset, done, waker: fiber::waker() }).is_ok() {
        while finished.try_recv() == Err(TryRecvError::Empty) {
            fiber::wait(Wait::DataFileRead, None);
        }
    }
}
