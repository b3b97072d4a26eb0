//! Errors as users see them: what is wrong, where in the node, and what to do about it.

use std::fmt::{self, Display};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::names;

/// The result of anything in the SDK or in an operator that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One or more problems, so that a check can report all that it found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    /// What is wrong. An error has at least one problem.
    pub problems: Vec<Problem>,
}

/// One thing that is wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// What is wrong, in lower case and with no full stop. Names stand in backticks.
    pub message: String,
    /// What the user can do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The part of the node that is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Place>,
    /// The bytes at fault, within the text of the setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Range<usize>>,
}

/// A place in a node, as the keys and list positions that lead to it: `["with", "features", "0"]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The keys and list positions, starting at the node.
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

    /// The place one key or list position further in.
    pub fn join(&self, step: impl Display) -> Self {
        self.with_step(step.to_string())
    }

    #[inline(never)]
    fn with_step(&self, step: String) -> Self {
        let mut path = self.path.clone();
        path.push(step);
        Self { path, key: false }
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

// Each generic method here only converts its argument. Its body is a plain function, so that plugins do not
// compile that again.
impl Error {
    /// An error of one problem.
    pub fn new(message: impl Into<String>) -> Self {
        Self::with_message(message.into())
    }

    #[inline(never)]
    fn with_message(message: String) -> Self {
        Self { problems: vec![Problem { message, ..Problem::default() }] }
    }

    /// `Ok` where there are no errors, and else one error with all their problems.
    pub fn all(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        Self::merge(&mut errors.into_iter())
    }

    #[inline(never)]
    fn merge(errors: &mut dyn Iterator<Item = Error>) -> Result<()> {
        let problems: Vec<Problem> = errors.flat_map(|error| error.problems).collect();
        if problems.is_empty() { Ok(()) } else { Err(Self { problems }) }
    }

    /// Says what the user can do about each problem.
    pub fn help(self, help: impl Into<String>) -> Self {
        self.with_help(help.into())
    }

    #[inline(never)]
    fn with_help(mut self, help: String) -> Self {
        for problem in &mut self.problems {
            problem.help = Some(help.clone());
        }
        self
    }

    /// Offers the known name that is most like `wrong`, or else lists the known ones.
    pub fn suggest<S: AsRef<str>>(self, wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        match names::suggestion(wrong, known) {
            Some(help) => self.with_help(help),
            None => self,
        }
    }

    /// Gives a place to each problem that has none.
    pub fn at(mut self, place: Place) -> Self {
        for problem in &mut self.problems {
            if problem.at.is_none() {
                problem.at = Some(place.clone());
            }
        }
        self
    }

    /// Gives each problem that has none the bytes at fault, within the text of its setting.
    pub fn span(mut self, span: Range<usize>) -> Self {
        for problem in &mut self.problems {
            if problem.span.is_none() {
                problem.span = Some(span.clone());
            }
        }
        self
    }

    /// Puts `context: ` before each message.
    pub fn context(self, context: impl Display) -> Self {
        self.with_context(&context)
    }

    #[inline(never)]
    fn with_context(mut self, context: &dyn Display) -> Self {
        for problem in &mut self.problems {
            problem.message = format!("{context}: {}", problem.message);
        }
        self
    }

    /// Forgets the places, for an error that has left the node whose settings they point into.
    pub fn unplaced(mut self) -> Self {
        for problem in &mut self.problems {
            problem.at = None;
            problem.span = None;
        }
        self
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (position, problem) in self.problems.iter().enumerate() {
            if position > 0 {
                writeln!(formatter)?;
            }
            formatter.write_str(&problem.message)?;
            if let Some(help) = &problem.help {
                write!(formatter, " ({help})")?;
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
