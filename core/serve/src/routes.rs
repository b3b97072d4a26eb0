//! This lists the page's addresses, and the function that answers each.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, MethodRouter, on};
use pozzolan_publish::report;
use pozzolan_sdk::Error;

use crate::api::Api;
use crate::http::{self, Access, Call, HTML, LARGEST_BODY, Refusal, Reply};

/// All handlers have this one type, so that the generic code around them is compiled once.
type Handler = fn(&Api, &Call) -> Result<Reply, Refusal>;

const GET: MethodFilter = MethodFilter::GET;
const POST: MethodFilter = MethodFilter::POST;

/// The router prefers a fixed path to one with `{name}`. So no action can take the place of another call.
const ROUTES: &[(MethodFilter, &str, Handler)] = &[
    (GET, "/", index),
    (GET, "/style.css", style),
    (GET, "/{name}", script),
    (GET, "/report.html", Api::report),
    (GET, "/view/graph", Api::graph_view),
    (GET, "/view/summary", Api::summary_view),
    (GET, "/view/node", Api::node_view),
    (GET, "/api/state", Api::state),
    (POST, "/api/params", Api::set_params),
    (GET, "/api/table", Api::table),
    (GET, "/api/picture", Api::picture),
    (GET, "/api/download", Api::download),
    (GET, "/api/design", Api::design),
    (GET, "/api/history", Api::history),
    (GET, "/api/form", Api::describe_form),
    (POST, "/api/predict", Api::predict),
    (POST, "/api/{name}", Api::act_on_prediction),
    (GET, "/api/{name}", Api::act_on_design),
];

/// Pairs the name of each script with its text.
macro_rules! embed {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("page/", $name)))),+] };
}

const SCRIPTS: &[(&str, &str)] = embed!(
    "actions.js",
    "calls.js",
    "controls.js",
    "designs.js",
    "dom.js",
    "fields.js",
    "form.js",
    "front.js",
    "history.js",
    "main.js",
    "nodes.js",
    "plot.js",
    "predictions.js",
    "table.js",
    "waterfall.js"
);

/// These are the names under `/api/` that no action can have.
pub fn built_in_calls() -> Vec<&'static str> {
    ROUTES.iter().filter_map(|(_, path, _)| path.strip_prefix("/api/")).collect()
}

pub fn router(api: Api, access: Access) -> Router {
    let mut routes = Router::new();
    for &(method, path, handler) in ROUTES {
        routes = routes.route(path, endpoint(method, handler));
    }
    // Scripts call the plain addresses, and a browser calls the same ones under its private path.
    routes
        .clone()
        .nest(&access.private_path, routes)
        .method_not_allowed_fallback(async || Reply::from(Refusal::wrong_method()))
        .fallback(async || Reply::from(Refusal::unknown_address()))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(from_fn_with_state(Arc::new(access), http::guard))
        .with_state(Arc::new(api))
}

fn endpoint(method: MethodFilter, handler: Handler) -> MethodRouter<Arc<Api>> {
    on(method, move |State(api), request| async move {
        answer(api, request, handler).await.unwrap_or_else(Reply::from)
    })
}

/// Handlers wait for workers, the disk and the next change. So each gets a thread.
async fn answer(api: Arc<Api>, request: Request, handler: Handler) -> Result<Reply, Refusal> {
    let call = Call::read(request).await?;
    tokio::task::spawn_blocking(move || handler(&api, &call)).await.map_err(Error::from)?
}

fn index(_: &Api, _: &Call) -> Result<Reply, Refusal> {
    Ok(Reply::new(HTML, include_str!("page/index.html")))
}

fn style(_: &Api, _: &Call) -> Result<Reply, Refusal> {
    Ok(Reply::new("text/css", [report::STYLE, include_str!("page/style.css")].concat()))
}

fn script(_: &Api, call: &Call) -> Result<Reply, Refusal> {
    match SCRIPTS.iter().find(|(name, _)| *name == call.name) {
        Some((_, text)) => Ok(Reply::new("text/javascript; charset=utf-8", *text)),
        None => Err(Refusal::unknown_address()),
    }
}
