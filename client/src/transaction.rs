//! Transactions that start over when they lose a conflict.
//!
//! ```text
//! BEGIN -> body -> COMMIT -> Ok
//!   ^        |       |
//!   |        +---+---+ error
//!   |            v
//! pause <---- ROLLBACK ----> Err
//!   40001 or 40P01      anything else, or no attempts left
//! ```

use std::time::Duration;

use futures_util::FutureExt;

use crate::{Client, Error};

/// What a transaction sees of others that run at the same time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// Each statement sees what was committed before it began.
    #[default]
    ReadCommitted,
    /// All statements see what was committed before the first one began.
    RepeatableRead,
    /// The result is that of running the transactions one after another, in some order.
    Serializable,
}

impl Isolation {
    fn begin(self) -> &'static str {
        match self {
            Self::ReadCommitted => "BEGIN ISOLATION LEVEL READ COMMITTED",
            Self::RepeatableRead => "BEGIN ISOLATION LEVEL REPEATABLE READ",
            Self::Serializable => "BEGIN ISOLATION LEVEL SERIALIZABLE",
        }
    }
}

/// How often, and how soon, a transaction runs again after a conflict.
///
/// Each pause is random, so that rivals do not meet again, and its upper bound doubles each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    /// The most times that a transaction is run, the first included. The default is 20.
    pub attempts: u32,
    /// The upper bound of the first pause. The default is 2 ms.
    pub first_pause: Duration,
    /// The upper bound of every pause. The default is 500 ms.
    pub longest_pause: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            attempts: 20,
            first_pause: Duration::from_millis(2),
            longest_pause: Duration::from_millis(500),
        }
    }
}

impl Retry {
    fn pause_bound(self, failures: u32) -> Duration {
        self.first_pause.saturating_mul(2_u32.saturating_pow(failures - 1)).min(self.longest_pause)
    }
}

/// What has gone wrong in a transaction, from least to most telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trouble {
    None,
    Error,
    Conflict,
}

impl Trouble {
    pub(crate) fn of(error: &Error) -> Self {
        if error.is_conflict() { Self::Conflict } else { Self::Error }
    }
}

impl Client {
    /// Changes how [`transaction`](Self::transaction) retries.
    pub fn set_retry(&mut self, retry: Retry) {
        self.retry = retry;
    }

    /// Runs `body` in a transaction, which commits if it returns `Ok` and rolls back otherwise.
    ///
    /// If the transaction fails after a serialization failure (40001) or a deadlock (40P01), it is
    /// run again from the start, so `body` should have no effects outside the database. Dropping
    /// the future rolls the transaction back, unless its COMMIT has been sent.
    pub async fn transaction<T, E: From<Error>>(
        &mut self,
        isolation: Isolation,
        mut body: impl AsyncFnMut(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut failures = 0;
        loop {
            self.state().trouble = Trouble::None;
            let result = self.attempt(isolation, &mut body).await;
            failures += 1;
            if result.is_ok() || self.state().trouble != Trouble::Conflict || failures >= self.retry.attempts
            {
                return result;
            }
            tokio::time::sleep(self.retry.pause_bound(failures).mul_f64(fastrand::f64())).await;
        }
    }

    async fn attempt<T, E: From<Error>>(
        &self,
        isolation: Isolation,
        body: &mut impl AsyncFnMut(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut rollback = RollbackOnDrop(Some(self));
        self.batch(isolation.begin()).await?;
        let value = body(self).await?;
        if self.state().trouble != Trouble::None {
            // The body went on after an error. Unless a savepoint contained it, COMMIT would roll
            // back and report success, whereas any other statement fails.
            self.batch("SELECT 1").await?;
        }
        rollback.0 = None;
        self.batch("COMMIT").await?;
        Ok(value)
    }
}

struct RollbackOnDrop<'a>(Option<&'a Client>);

impl Drop for RollbackOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(client) = self.0 {
            // One poll queues the request, ahead of anything that the client sends later.
            client.connection.batch_execute("ROLLBACK").now_or_never();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Retry;

    #[test]
    fn pauses_double_up_to_the_limit() {
        let bounds = [1, 2, 3, 8, 9, 1000].map(|failures| Retry::default().pause_bound(failures).as_millis());
        assert_eq!(bounds, [2, 4, 8, 256, 500, 500]);
    }
}
