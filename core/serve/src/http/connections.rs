//! This accepts connections, and hands their requests to the router.
//!
//! `axum::serve` cannot limit the number of connections, or the size and the time of a request's head. So
//! this loop does its job, on a thread of its own.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use pozzolan_sdk::Result;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MOST_CONNECTIONS: usize = 200;
const LARGEST_HEAD: usize = 64 << 10;
const TIME_FOR_HEAD: Duration = Duration::from_secs(20);
/// Accepting fails while the process is out of file handles. The pause keeps the loop from spinning then.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// Each request carries the address of this machine at which it arrived.
#[derive(Clone, Copy)]
pub struct LocalAddress(pub IpAddr);

/// Serves requests in the background until the process ends.
pub fn serve(listener: std::net::TcpListener, router: Router) -> Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    std::thread::Builder::new()
        .name("page".into())
        .spawn(move || runtime.block_on(accept(listener, router)))?;
    Ok(())
}

async fn accept(listener: TcpListener, router: Router) {
    let permits = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(permit) = permits.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(serve_connection(stream, router.clone(), permit));
            }
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
        }
    }
}

/// The permit is given back when the connection ends.
async fn serve_connection(stream: TcpStream, router: Router, _permit: OwnedSemaphorePermit) {
    let Ok(local) = stream.local_addr() else { return };
    // A reply is sent at once, since somebody is typing. Where that cannot be set, it is only slower.
    stream.set_nodelay(true).ok();
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(LocalAddress(local.ip()));
        router.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(TIME_FOR_HEAD).max_buf_size(LARGEST_HEAD);
    // A connection that breaks concerns only its client.
    builder.serve_connection(TokioIo::new(stream), service).await.ok();
}
