//! An error or notice as the client will see it.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::SqlState;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A boxed [`Diagnostic`], so that a `Result` stays small on the paths that succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Diagnostic>);

/// The fields of an ErrorResponse or NoticeResponse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: SqlState,
    pub message: String,
    pub detail: Option<String>,
    pub hint: Option<String>,
    /// A byte offset into the query text. The client gets it as a character count from 1.
    pub offset: Option<u32>,
    pub context: Option<String>,
    pub schema: Option<String>,
    pub table: Option<String>,
    pub column: Option<String>,
    pub data_type: Option<String>,
    pub constraint: Option<String>,
    /// PostgreSQL's name for the reporting function. Drivers match on it to spot a stale plan.
    pub routine: Option<String>,
}

macro_rules! setters {
    ($($setter:ident => $field:ident),*) => {$(
        pub fn $setter(mut self, text: impl Into<String>) -> Self {
            self.0.$field = Some(text.into());
            self
        }
    )*};
}

impl Error {
    #[cold]
    pub fn new(code: SqlState, message: impl Into<String>) -> Self {
        Self(Box::new(Diagnostic {
            code,
            message: message.into(),
            detail: None,
            hint: None,
            offset: None,
            context: None,
            schema: None,
            table: None,
            column: None,
            data_type: None,
            constraint: None,
            routine: None,
        }))
    }

    /// Something that PostgreSQL accepts and Cohort lacks.
    pub fn unsupported(feature: impl fmt::Display) -> Self {
        Self::new(SqlState::FEATURE_NOT_SUPPORTED, format!("{feature} is not supported"))
    }

    /// `rest` is the text from its first bad byte on.
    #[cold]
    pub fn invalid_utf8(rest: &[u8]) -> Self {
        let length = match rest.first().map(|byte| byte.leading_ones()) {
            Some(ones @ 2..=4) => ones as usize,
            _ => 1,
        };
        let shown: Vec<_> = rest.iter().take(length).map(|byte| format!("{byte:#04x}")).collect();
        let message = format!("invalid byte sequence for encoding \"UTF8\": {}", shown.join(" "));
        Self::new(SqlState::CHARACTER_NOT_IN_REPERTOIRE, message)
    }

    /// Points at a place in the query text, unless a more exact one is already known.
    pub fn at(mut self, offset: u32) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// For an error in some other text than the client's query, where its offset would mislead.
    pub fn without_offset(mut self) -> Self {
        self.0.offset = None;
        self
    }

    setters!(
        with_detail => detail, with_hint => hint, with_context => context, with_schema => schema,
        with_table => table, with_column => column, with_data_type => data_type,
        with_constraint => constraint, with_routine => routine
    );
}

/// `error!(UNDEFINED_TABLE, "relation \"{name}\" does not exist")`
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::Error::new($crate::SqlState::$code, format!($($message)+))
    };
}

impl Deref for Error {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Diagnostic {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {}
