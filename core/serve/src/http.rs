//! HTTP itself: connections, limits and the headers of every reply.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use pozzolan_sdk::{Error, Result};
use tokio::sync::Semaphore;

use crate::api::Api;
use crate::gate::Gate;
use crate::reply::{Call, Refusal, Reply};

const MOST_BODY: usize = 1 << 20;
const MOST_HEAD: usize = 64 << 10;
const MOST_CONNECTIONS: usize = 200;
/// For the head of a request to arrive, and again for its body.
const PATIENCE: Duration = Duration::from_secs(20);

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; font-src data:; \
         style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub fn serve(listener: std::net::TcpListener, gate: Gate, api: Api) -> Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let (shared, places) = (Arc::new((gate, api)), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    let accept = async move {
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                // As when the process is out of file handles.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let (Ok(local), shared) = (stream.local_addr(), shared.clone()) else { continue };
            _ = stream.set_nodelay(true);
            let service = service_fn(move |request| {
                let replying = reply(request, local.ip(), shared.clone());
                async { Ok::<_, Infallible>(response(replying.await.unwrap_or_else(Reply::from))) }
            });
            tokio::spawn(async move {
                let mut connection = http1::Builder::new();
                connection.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(MOST_HEAD);
                _ = connection.serve_connection(TokioIo::new(stream), service).await;
                drop(place);
            });
        }
    };
    std::thread::Builder::new().name("page".into()).spawn(move || runtime.block_on(accept))?;
    Ok(())
}

async fn reply(
    request: Request<Incoming>,
    local: IpAddr,
    shared: Arc<(Gate, Api)>,
) -> Result<Reply, Refusal> {
    let (head, body) = request.into_parts();
    let query =
        form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
    let mut call = Call { path: head.uri.path().into(), query, body: None };
    if let Some(reply) = shared.0.admit(&head.headers, &mut call, local)? {
        return Ok(reply);
    }
    call.body = match head.method {
        Method::GET | Method::HEAD => None,
        Method::POST => Some(read(&head.headers, body).await?),
        _ => return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "only GET and POST are served")),
    };
    tokio::task::spawn_blocking(move || shared.1.answer(&call)).await.map_err(Error::from)?
}

async fn read(headers: &hyper::HeaderMap, body: Incoming) -> Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a body may have up to {} MB", MOST_BODY >> 20))
    };
    if body.size_hint().lower() > MOST_BODY as u64 {
        // A client that is cut off while it still sends never reads the refusal.
        let mut rest = Limited::new(body, 64 * MOST_BODY);
        let drain = async { while let Some(Ok(_)) = rest.frame().await {} };
        _ = tokio::time::timeout(Duration::from_secs(1), drain).await;
        return Err(too_large());
    }
    let bytes = match tokio::time::timeout(PATIENCE, Limited::new(body, MOST_BODY).collect()).await {
        Ok(Ok(collected)) => collected.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(error)) => return Err(Refusal::bad(format!("the body cannot be read: {error}"))),
        Err(_) => return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive")),
    };
    // Another site's form cannot send this type.
    let media_type = headers.get(header::CONTENT_TYPE).and_then(|own| own.to_str().ok()?.split(';').next());
    match media_type.is_some_and(|own| own.trim().eq_ignore_ascii_case("application/json")) {
        true => Ok(bytes),
        false => {
            Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send `Content-Type: application/json`"))
        }
    }
}

fn response(Reply { status, headers, body }: Reply) -> Response<Full<Bytes>> {
    let common = HEADERS
        .iter()
        .fold(Response::builder().status(status), |own, (name, value)| own.header(*name, *value));
    let whole = headers.into_iter().fold(common, |own, (name, value)| own.header(name, value));
    whole.body(Full::new(body)).expect("headers of plain ASCII")
}
