//! Turns the storage engine's errors into the ones that clients see.

use cohort_storage::memory::Exhausted;
use cohort_wire::{Error, Result, SqlState};

#[cold]
#[expect(clippy::needless_pass_by_value, reason = "made for `map_err`")]
pub fn to_sql(source: cohort_storage::Error) -> Error {
    let mut error = Error::new(SqlState(source.sqlstate()), source.to_string());
    error.detail = source.detail();
    error.hint = source.hint();
    error
}

pub trait OrSql<T> {
    fn sql(self) -> Result<T>;
}

impl<T> OrSql<T> for Result<T, cohort_storage::Error> {
    #[inline]
    fn sql(self) -> Result<T> {
        self.map_err(to_sql)
    }
}

impl<T> OrSql<T> for Result<T, Exhausted> {
    #[inline]
    fn sql(self) -> Result<T> {
        self.map_err(|limit| to_sql(limit.into()))
    }
}
