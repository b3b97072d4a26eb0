//! A call is a request that has been read whole, so that blocking code can answer it.
//!
//! Every route takes this one type. So axum's generic code is compiled once, and every refusal is JSON.

use std::collections::HashMap;
use std::str::FromStr;
use std::time::Duration;

use axum::RequestExt;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Path, Query, Request};
use axum::http::{HeaderMap, Method, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::reply::Refusal;

pub const LARGEST_BODY: usize = 1 << 20;
const TIME_FOR_BODY: Duration = Duration::from_secs(20);
/// Of a body that is too large, this much is read and thrown away, for this long at most.
const MOST_DISCARDED: usize = 64 * LARGEST_BODY;
const TIME_TO_DISCARD: Duration = Duration::from_secs(1);

pub struct Call {
    /// This is the part of the path that the route calls `{name}`. It is empty for any other route.
    pub name: String,
    pub query: HashMap<String, String>,
    /// Only a POST has a body.
    body: Bytes,
}

impl Call {
    pub async fn read(mut request: Request) -> Result<Self, Refusal> {
        let name = match request.extract_parts::<Path<String>>().await {
            Ok(Path(name)) => name,
            Err(_) => String::new(),
        };
        let Query(query) =
            Query::try_from_uri(request.uri()).map_err(|rejection| Refusal::bad(rejection.body_text()))?;
        let body = if request.method() == Method::POST { read_body(request).await? } else { Bytes::new() };
        Ok(Self { name, query, body })
    }

    /// Reads a value from the query, if it is there.
    pub fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let Some(text) = self.query.get(name) else { return Ok(None) };
        match text.parse() {
            Ok(value) => Ok(Some(value)),
            Err(_) => Err(Refusal::bad(format!("`{name}` cannot be `{text}`"))),
        }
    }

    pub fn required<T: FromStr>(&self, name: &str) -> Result<T, Refusal> {
        self.optional(name)?.ok_or_else(|| Refusal::bad(format!("`{name}` is missing from the address")))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Refusal::bad(format!("the body is not the JSON that this call takes: {error}")))
    }
}

async fn read_body(request: Request) -> Result<Bytes, Refusal> {
    if request.body().size_hint().lower() > LARGEST_BODY as u64 {
        // A client that is cut off while it still sends never reads the refusal.
        timeout(TIME_TO_DISCARD, discard(request.into_body())).await.ok();
        return Err(too_large());
    }
    let is_json = declares_json(request.headers());
    // The router limits the size of a body that does not declare one.
    let body = match timeout(TIME_FOR_BODY, request.extract::<Bytes, _>()).await {
        Ok(Ok(body)) => body,
        Ok(Err(rejection)) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => return Err(too_large()),
        Ok(Err(rejection)) => return Err(Refusal::bad(format!("the body cannot be read: {rejection}"))),
        Err(_) => return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive")),
    };
    // A form on another site cannot send this type.
    if !is_json {
        let message = "send `Content-Type: application/json`";
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
    }
    Ok(body)
}

fn declares_json(headers: &HeaderMap) -> bool {
    let declared = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let media_type = declared.and_then(|text| text.split(';').next()).unwrap_or_default();
    media_type.trim().eq_ignore_ascii_case("application/json")
}

async fn discard(body: Body) {
    let mut body = Limited::new(body, MOST_DISCARDED);
    while let Some(Ok(_)) = body.frame().await {}
}

fn too_large() -> Refusal {
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a body may have up to {} MB", LARGEST_BODY >> 20))
}
