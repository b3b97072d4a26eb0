//! A call ends in a reply or a refusal. A refusal reaches the client as JSON, with its cause in `error`.

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::http::header::{self, HeaderName};
use axum::response::{IntoResponse, Response};
use pozzolan_sdk::Error;
use serde_json::{Value as Json, json};

pub const HTML: &str = "text/html; charset=utf-8";

pub struct Reply {
    status: StatusCode,
    headers: Vec<(HeaderName, String)>,
    body: Bytes,
}

impl Reply {
    pub fn new(media_type: &str, body: impl Into<Bytes>) -> Self {
        let headers = vec![(header::CONTENT_TYPE, media_type.into())];
        Self { status: StatusCode::OK, headers, body: body.into() }
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// The value must be plain ASCII.
    pub fn with_header(mut self, name: HeaderName, value: String) -> Self {
        self.headers.push((name, value));
        self
    }

    /// Has the browser save the body as a file of that name.
    pub fn saved_as(self, name: &str) -> Self {
        // The encoding of forms would write a space as `+` and leave a `*`. This header reads neither.
        let name = name.replace([' ', '*'], "_");
        let encoded: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
        self.with_header(header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{encoded}"))
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let mut response = Response::builder().status(self.status);
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        response.body(self.body.into()).expect("the headers are plain ASCII")
    }
}

impl From<Json> for Reply {
    fn from(json: Json) -> Self {
        Self::new("application/json", json.to_string())
    }
}

impl From<maud::Markup> for Reply {
    fn from(markup: maud::Markup) -> Self {
        Self::new(HTML, markup.into_string())
    }
}

#[derive(Debug)]
pub struct Refusal {
    status: StatusCode,
    error: Error,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, error: Error::new(message.into()) }
    }

    /// Refuses a request that is malformed.
    pub fn bad(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// Blames an error on the caller. With `?` alone, it would be blamed on the server.
    pub fn mistake(error: Error) -> Self {
        Self { status: StatusCode::BAD_REQUEST, error }
    }

    pub fn not_found(error: Error) -> Self {
        Self { status: StatusCode::NOT_FOUND, error }
    }

    pub fn unknown_address() -> Self {
        Self::new(StatusCode::NOT_FOUND, "there is no such address")
    }

    pub fn wrong_method() -> Self {
        let message = "POST is for /api/params, /api/predict and the actions on a prediction, and GET for \
                       the rest";
        Self::new(StatusCode::METHOD_NOT_ALLOWED, message)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { status: StatusCode::INTERNAL_SERVER_ERROR, error }
    }
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        Self::from(json!({ "error": in_one_line(&refusal.error) })).with_status(refusal.status)
    }
}

/// Writes each problem of an error with its remedy.
pub fn in_one_line(error: &Error) -> String {
    let problems = error.problems.iter().map(|problem| match &problem.help {
        Some(help) => format!("{}: {help}", problem.message),
        None => problem.message.clone(),
    });
    problems.collect::<Vec<_>>().join("; ")
}
