//! A request and its reply, as the page's calls see them.

use std::collections::HashMap;
use std::str::FromStr;

use bytes::Bytes;
use hyper::StatusCode;
use hyper::header::{self, HeaderName};
use pozzolan_sdk::Error;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

pub struct Call {
    pub path: String,
    pub query: HashMap<String, String>,
    /// That of a POST.
    pub body: Option<Bytes>,
}

impl Call {
    pub fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let parse =
            |text: &String| text.parse().map_err(|_| Refusal::bad(format!("`{name}` cannot be `{text}`")));
        self.query.get(name).map(parse).transpose()
    }

    pub fn required<T: FromStr>(&self, name: &str) -> Result<T, Refusal> {
        self.optional(name)?.ok_or_else(|| Refusal::bad(format!("`{name}` is missing from the address")))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        serde_json::from_slice(self.body.as_deref().unwrap_or_default())
            .map_err(|error| Refusal::bad(format!("the body is not the JSON that this call takes: {error}")))
    }
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: Vec<(HeaderName, String)>,
    pub body: Bytes,
}

impl Reply {
    pub fn new(media_type: &str, body: impl Into<Bytes>) -> Self {
        Self {
            status: StatusCode::OK,
            headers: vec![(header::CONTENT_TYPE, media_type.into())],
            body: body.into(),
        }
    }

    /// Has the browser save it under that name.
    pub fn saved_as(mut self, name: &str) -> Self {
        let name: String =
            form_urlencoded::byte_serialize(name.replace([' ', '*'], "_").as_bytes()).collect();
        self.headers.push((header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")));
        self
    }
}

impl From<Json> for Reply {
    fn from(json: Json) -> Self {
        Self::new("application/json", json.to_string())
    }
}

impl From<maud::Markup> for Reply {
    fn from(markup: maud::Markup) -> Self {
        Self::new("text/html; charset=utf-8", markup.into_string())
    }
}

#[derive(Debug)]
pub struct Refusal(pub StatusCode, pub Error);

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self(status, Error::new(message.into()))
    }

    pub fn bad(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The caller's mistake.
    pub fn mistake(error: Error) -> Self {
        Self(StatusCode::BAD_REQUEST, error)
    }

    pub fn missing(error: Error) -> Self {
        Self(StatusCode::NOT_FOUND, error)
    }
}

/// An error with its remedy, in one line.
pub fn sentence(error: &Error) -> String {
    let problems = error.problems.iter().map(|problem| match &problem.help {
        Some(help) => format!("{}: {help}", problem.message),
        None => problem.message.clone(),
    });
    problems.collect::<Vec<_>>().join("; ")
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl From<Refusal> for Reply {
    fn from(Refusal(status, error): Refusal) -> Self {
        Self { status, ..json!({ "error": sentence(&error) }).into() }
    }
}
