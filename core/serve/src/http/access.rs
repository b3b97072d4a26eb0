//! This decides who may see the page, and tells browsers what the page may do.
//!
//! A request must name this machine as its host, come from no other site, and carry the token.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cookie::{Cookie, SameSite};
use pozzolan_sdk::{Result, bail};
use pozzolan_store::Digest;

use super::connections::LocalAddress;
use super::reply::{HTML, Refusal, Reply};
use crate::listen::Listen;

const SHORTEST_TOKEN: usize = 16;
/// This many hexadecimal digits are 96 bits, which nobody can guess.
const PRIVATE_PATH_DIGITS: usize = 24;

const NO_TOKEN: &str = "a token is needed: open the whole address that `pozzolan serve` printed, or send its \
                        token in the header `Authorization: Bearer TOKEN`";

const SECURITY_HEADERS: [(&str, &str); 5] = [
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

/// Every request passes through this, and so does every reply.
pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = match access.intercept(&request) {
        Some(reply) => reply.into_response(),
        None => next.run(request).await,
    };
    for (name, value) in SECURITY_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

pub struct Access {
    host_names: Vec<String>,
    token: String,
    /// The name has the port in it, so that two servers on one machine keep separate cookies.
    cookie_name: String,
    /// A browser sees the page under this path, such as `/5f0c…/`. It sends a cookie to every port of a host,
    /// and so to other users' servers, but only for addresses under the cookie's path, which they cannot
    /// guess.
    pub private_path: String,
}

impl Access {
    pub fn new(listen: &Listen, port: u16) -> Result<Self> {
        let token = match &listen.token {
            Some(token) => checked_token(token)?,
            None => random_token()?,
        };
        let digits = Digest::of(&("path", &token)).to_string();
        Ok(Self {
            host_names: listen.host_names.clone(),
            cookie_name: format!("pozzolan-{port}"),
            private_path: format!("/{}/", &digits[..PRIVATE_PATH_DIGITS]),
            token,
        })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Gives the reply to a request that must not reach the routes.
    fn intercept(&self, request: &Request) -> Option<Reply> {
        if let Err(refusal) = self.check_host_and_origin(request) {
            return Some(refusal.into());
        }
        if self.is_printed_address(request.uri()) {
            return Some(self.trade_token_for_cookie());
        }
        if !self.has_token(request.headers()) {
            return Some(ask_for_token(request.headers()));
        }
        None
    }

    fn check_host_and_origin(&self, request: &Request) -> Result<(), Refusal> {
        let local = request.extensions().get::<LocalAddress>().map(|local| local.0.to_canonical());
        // Another site can point its own name at this machine, and would then count as the page's origin.
        let host = match values_of(request.headers(), header::HOST)[..] {
            [host] if self.is_this_machine(host, local) => host,
            _ => {
                let message = "the page is not served under that host name: give it with --host-name";
                return Err(Refusal::new(StatusCode::FORBIDDEN, message));
            }
        };
        for origin in values_of(request.headers(), header::ORIGIN) {
            let is_same = origin.split_once("://").is_some_and(|(_, site)| site.eq_ignore_ascii_case(host));
            if !is_same {
                return Err(Refusal::new(StatusCode::FORBIDDEN, "requests from another origin are refused"));
            }
        }
        Ok(())
    }

    /// Any port will do, since a tunnel may have another.
    fn is_this_machine(&self, host: &str, local: Option<IpAddr>) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let has_user_name = host.contains('@');
        if has_user_name {
            return false;
        }
        let name = authority.host();
        if let Ok(address) = name.trim_matches(['[', ']']).parse::<IpAddr>()
            && (address.is_loopback() || Some(address) == local)
        {
            return true;
        }
        name.eq_ignore_ascii_case("localhost")
            || self.host_names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    fn is_printed_address(&self, address: &Uri) -> bool {
        let Ok(Query(query)) = Query::<HashMap<String, String>>::try_from_uri(address) else { return false };
        address.path() == "/" && query.get("token").is_some_and(|given| self.is_token(given))
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        for line in values_of(headers, header::COOKIE) {
            for cookie in Cookie::split_parse(line).flatten() {
                if cookie.name() == self.cookie_name && self.is_token(cookie.value()) {
                    return true;
                }
            }
        }
        let lines = values_of(headers, header::AUTHORIZATION);
        lines.iter().filter_map(|line| line.strip_prefix("Bearer ")).any(|given| self.is_token(given))
    }

    fn is_token(&self, given: &str) -> bool {
        // Hashes are compared in constant time.
        blake3::hash(given.as_bytes()) == blake3::hash(self.token.as_bytes())
    }

    /// Sends the browser on to the private path, so that the token does not stay on the screen.
    fn trade_token_for_cookie(&self) -> Reply {
        let cookie = Cookie::build((&self.cookie_name, &self.token))
            .path(&self.private_path)
            .http_only(true)
            .same_site(SameSite::Lax);
        Reply::new(HTML, "")
            .with_status(StatusCode::SEE_OTHER)
            .with_header(header::LOCATION, self.private_path.clone())
            .with_header(header::SET_COOKIE, cookie.to_string())
    }
}

fn checked_token(token: &str) -> Result<String> {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    if token.len() < SHORTEST_TOKEN || !token.chars().all(is_allowed) {
        bail!("POZZOLAN_TOKEN must have {SHORTEST_TOKEN} or more letters, digits, `-` and `_`");
    }
    Ok(token.into())
}

fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// A header may come several times. A value that is not ASCII counts as empty, and so matches nothing.
fn values_of(headers: &HeaderMap, name: HeaderName) -> Vec<&str> {
    headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default()).collect()
}

fn ask_for_token(headers: &HeaderMap) -> Reply {
    let is_browser = values_of(headers, header::ACCEPT).iter().any(|types| types.contains("text/html"));
    let reply = if is_browser {
        Reply::new(HTML, include_str!("../page/no-token.html"))
    } else {
        Refusal::new(StatusCode::UNAUTHORIZED, NO_TOKEN).into()
    };
    reply.with_status(StatusCode::UNAUTHORIZED).with_header(header::WWW_AUTHENTICATE, "Bearer".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_gets_a_fresh_token() {
        for address in ["127.0.0.1", "::1", "0.0.0.0"] {
            let address = address.parse().unwrap();
            let listen = Listen { address, port: None, host_names: Vec::new(), token: None };
            let first = Access::new(&listen, 1).unwrap();
            let second = Access::new(&listen, 1).unwrap();
            assert_eq!(first.token.len(), 32);
            assert_ne!(first.token, second.token);
            assert_ne!(first.private_path, second.private_path);
        }
    }
}
