//! The connections of a backend that have yet to log in.
//!
//! When there are too many, the oldest is closed. Refusing the newest would let silent clients lock
//! everybody out, whereas this way a real client only has to be quicker than a whole lobby of arrivals.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use nix::sys::resource::{Resource, getrlimit};
use tokio::sync::oneshot;

const MIN_CAPACITY: usize = 64;

pub struct Lobby {
    capacity: usize,
    arrivals: Cell<u64>,
    /// By order of arrival. Dropping a sender turns its connection out.
    waiting: RefCell<BTreeMap<u64, oneshot::Sender<()>>>,
}

impl Lobby {
    /// Has room for every session to log in at once, unless that takes over a quarter of the file descriptors.
    pub fn new(max_connections: usize) -> Self {
        let descriptors = getrlimit(Resource::RLIMIT_NOFILE).map_or(usize::MAX, |(soft, _)| soft as usize);
        let capacity = max_connections.min(descriptors / 4).max(MIN_CAPACITY);
        Self { capacity, arrivals: Cell::new(0), waiting: RefCell::default() }
    }

    /// Gives the result of `login`, or `None` if it had to make room for later ones.
    pub async fn hold<T>(&self, login: impl Future<Output = T>) -> Option<T> {
        let (number, (place, turned_out)) =
            (self.arrivals.replace(self.arrivals.get() + 1), oneshot::channel());
        {
            let mut waiting = self.waiting.borrow_mut();
            if waiting.len() == self.capacity {
                waiting.pop_first();
            }
            waiting.insert(number, place);
        }
        let result = tokio::select! {
            biased;
            result = login => Some(result),
            _ = turned_out => None,
        };
        self.waiting.borrow_mut().remove(&number);
        result
    }
}
