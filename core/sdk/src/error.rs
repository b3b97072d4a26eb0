//! Errors as users see them: what is wrong, where in the node, and what to do about it.

use std::fmt::{self, Display};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::names;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One or more problems, so that a check can report all that it found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub message: String,
    /// The remedy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Place>,
    /// The bytes at fault, within the text of the setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Range<usize>>,
}

/// A place in a node, as the keys and list positions that lead to it: `["with", "features", "0"]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub path: Vec<String>,
    /// Whether the last key itself is meant, and not its value.
    #[serde(default)]
    pub key: bool,
}

impl Place {
    /// The place where an input port is connected.
    pub fn port(name: &str) -> Self {
        Self { path: vec!["in".into(), name.into()], key: false }
    }

    /// Points at the last key, and not at its value.
    pub fn key(self) -> Self {
        Self { key: true, ..self }
    }

    pub fn join(&self, step: impl Display) -> Self {
        Self { path: self.path.iter().cloned().chain([step.to_string()]).collect(), key: false }
    }
}

/// The [`Place`] of a setting: `at!("features", index)`.
#[macro_export]
macro_rules! at {
    ($($step:expr),*) => {
        $crate::Place { path: vec!["with".to_string(), $($step.to_string()),*], key: false }
    };
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::Error::new(format!($($message)+)))
    };
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { problems: vec![Problem { message: message.into(), ..Problem::default() }] }
    }

    /// `Ok` where there are no errors, and else one error with all their problems.
    pub fn all(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        let problems: Vec<Problem> = errors.into_iter().flat_map(|error| error.problems).collect();
        if problems.is_empty() { Ok(()) } else { Err(Self { problems }) }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        let help = help.into();
        self.each(|problem| problem.help = Some(help.clone()))
    }

    /// Offers the known name that is most like `wrong`, or else lists the known ones.
    pub fn suggest<S: AsRef<str>>(self, wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        match names::suggestion(wrong, known) {
            Some(help) => self.help(help),
            None => self,
        }
    }

    /// Gives a place to each problem that has none.
    pub fn at(self, place: Place) -> Self {
        self.each(|problem| _ = problem.at.get_or_insert_with(|| place.clone()))
    }

    pub fn span(self, span: Range<usize>) -> Self {
        self.each(|problem| _ = problem.span.get_or_insert_with(|| span.clone()))
    }

    /// Puts `context: ` before each message.
    pub fn context(self, context: impl Display) -> Self {
        self.each(|problem| problem.message = format!("{context}: {}", problem.message))
    }

    /// Forgets the places, for an error that has left the node whose settings they point into.
    pub fn unplaced(self) -> Self {
        self.each(|problem| (problem.at, problem.span) = (None, None))
    }

    fn each(mut self, change: impl FnMut(&mut Problem)) -> Self {
        self.problems.iter_mut().for_each(change);
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (i, problem) in self.problems.iter().enumerate() {
            write!(f, "{}{}", if i > 0 { "\n" } else { "" }, problem.message)?;
            if let Some(help) = &problem.help {
                write!(f, " ({help})")?;
            }
        }
        Ok(())
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}
