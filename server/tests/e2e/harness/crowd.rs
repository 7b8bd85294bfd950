//! Sessions that repeat some work in the background, each on a thread of its own.

use std::panic;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use super::{Failure, Server, Session, wait_until};

#[derive(Default)]
pub struct Crowd {
    threads: Vec<JoinHandle<Result<(), Failure>>>,
    dismissed: Arc<AtomicBool>,
}

impl Crowd {
    /// Adds a session that calls `work` until that fails or the crowd is stopped.
    pub fn add(
        &mut self,
        server: &Server,
        work: impl FnMut(&mut Session) -> Result<(), Failure> + Send + 'static,
    ) {
        self.add_session(server.connect(), work);
    }

    /// Like `add`, with a session that is open already.
    pub fn add_session(
        &mut self,
        mut session: Session,
        mut work: impl FnMut(&mut Session) -> Result<(), Failure> + Send + 'static,
    ) {
        let dismissed = Arc::clone(&self.dismissed);
        self.threads.push(thread::spawn(move || {
            while !dismissed.load(Ordering::Relaxed) {
                work(&mut session)?;
            }
            Ok(())
        }));
    }

    /// Returns once `condition` holds. Fails the test as soon as a session does.
    #[track_caller]
    pub fn work_until(&mut self, what: &str, mut condition: impl FnMut() -> bool) {
        wait_until(what, || {
            if let Some(index) = self.threads.iter().position(JoinHandle::is_finished) {
                panic!("a session ended early: {:?}", join(self.threads.swap_remove(index)));
            }
            condition()
        });
    }

    /// Lets every session finish its current piece of work.
    pub fn stop(self) {
        self.dismissed.store(true, Ordering::Relaxed);
        self.threads.into_iter().try_for_each(join).expect("every session to finish its work");
    }

    /// Waits until every session has noticed that its server is down.
    pub fn wait_until_cut_off(self) {
        wait_until("every session to be cut off", || self.threads.iter().all(JoinHandle::is_finished));
        for result in self.threads.into_iter().map(join) {
            assert!(result.as_ref().is_err_and(Failure::is_shutdown), "a session ended with {result:?}");
        }
    }
}

fn join<T>(thread: JoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
}
