//! Decides who may see the page.

use std::net::IpAddr;

use hyper::http::uri::Authority;
use hyper::{HeaderMap, StatusCode, header};
use pozzolan_sdk::{Error, Result};
use pozzolan_store::Digest;

use crate::listen::Listen;
use crate::reply::{Call, Refusal, Reply};

const SHORTEST_TOKEN: usize = 16;

const NO_TOKEN: &str = "a token is needed: open the whole address that `pozzolan serve` printed, or send its \
                        token in the header `Authorization: Bearer TOKEN`";

pub struct Gate {
    host_names: Vec<String>,
    token: String,
    /// The start of the cookie that holds the token. Its name has the port in it.
    cookie: String,
    /// The path under which a browser sees the page, such as `/5f0c…/`. A browser sends a cookie to every
    /// port of a host, and so to other users' servers, but only for addresses under the cookie's path, which
    /// they cannot guess.
    private_path: String,
}

impl Gate {
    pub fn new(listen: &Listen, port: u16) -> Result<Self> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let token = match &listen.token {
            Some(token) if token.len() < SHORTEST_TOKEN || !token.chars().all(is_plain) => {
                return Err(Error::new(format!(
                    "POZZOLAN_TOKEN must have {SHORTEST_TOKEN} or more letters, digits, `-` and `_`"
                )));
            }
            Some(token) => token.clone(),
            None => {
                let mut bytes = [0; 16];
                getrandom::fill(&mut bytes)?;
                format!("{:032x}", u128::from_le_bytes(bytes))
            }
        };
        Ok(Self {
            host_names: listen.host_names.clone(),
            cookie: format!("pozzolan-{port}="),
            private_path: format!("/{}/", &Digest::of(&("path", &token)).to_string()[..24]),
            token,
        })
    }

    /// What the page's address must end in.
    pub fn query(&self) -> String {
        format!("?token={}", self.token)
    }

    /// Lets a request pass, with the private path taken off its own, or else gives the reply in its place.
    pub fn admit(
        &self,
        headers: &HeaderMap,
        call: &mut Call,
        local: IpAddr,
    ) -> Result<Option<Reply>, Refusal> {
        let texts = |name| headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default());
        let hosts: Vec<&str> = texts(header::HOST).collect();
        // Another site can point its own name at this machine, and would then count as the page's origin.
        if !matches!(hosts[..], [host] if self.is_own(host, local)) {
            let message = "the page is not served under that host name: give it with --host-name";
            return Err(Refusal::new(StatusCode::FORBIDDEN, message));
        }
        let is_same = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, own)| own.eq_ignore_ascii_case(hosts[0]))
        };
        if !texts(header::ORIGIN).all(is_same) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "requests from another origin are refused"));
        }
        if call.path == "/" && call.query.get("token").is_some_and(|given| self.is_token(given)) {
            return Ok(Some(self.welcome()));
        }
        let cookies = texts(header::COOKIE).flat_map(|line| line.split(';'));
        let in_cookies = cookies.filter_map(|cookie| cookie.trim().strip_prefix(&self.cookie));
        let in_headers = texts(header::AUTHORIZATION).filter_map(|line| line.strip_prefix("Bearer "));
        if !in_cookies.chain(in_headers).any(|given| self.is_token(given)) {
            let is_browser = texts(header::ACCEPT).any(|types| types.contains("text/html"));
            return Ok(Some(ask_for_token(is_browser)));
        }
        if let Some(rest) = call.path.strip_prefix(&self.private_path) {
            call.path = format!("/{rest}");
        }
        Ok(None)
    }

    fn is_token(&self, given: &str) -> bool {
        // Hashes are compared in constant time.
        blake3::hash(given.as_bytes()) == blake3::hash(self.token.as_bytes())
    }

    /// Trades the token in the address for a cookie, so that it does not stay on the screen.
    fn welcome(&self) -> Reply {
        let Self { cookie, token, private_path, .. } = self;
        let headers = vec![
            (header::LOCATION, private_path.clone()),
            (header::SET_COOKIE, format!("{cookie}{token}; Path={private_path}; HttpOnly; SameSite=Lax")),
        ];
        Reply { status: StatusCode::SEE_OTHER, headers, body: Default::default() }
    }

    /// Any port will do, since a tunnel may have another.
    fn is_own(&self, host: &str, local: IpAddr) -> bool {
        let Some(host) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
        match host.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) if address.is_loopback() || address == local.to_canonical() => true,
            _ => self
                .host_names
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|own| own.eq_ignore_ascii_case(host.host())),
        }
    }
}

fn ask_for_token(is_browser: bool) -> Reply {
    let mut reply = if is_browser {
        Reply::new("text/html; charset=utf-8", include_str!("page/no-token.html"))
    } else {
        Refusal::new(StatusCode::UNAUTHORIZED, NO_TOKEN).into()
    };
    reply.status = StatusCode::UNAUTHORIZED;
    reply.headers.push((header::WWW_AUTHENTICATE, "Bearer".into()));
    reply
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_gets_a_fresh_token() {
        for address in ["127.0.0.1", "::1", "0.0.0.0"] {
            let listen =
                Listen { address: address.parse().unwrap(), port: None, host_names: Vec::new(), token: None };
            let [first, second] = [(); 2].map(|()| Gate::new(&listen, 1).unwrap());
            assert_eq!(first.token.len(), 32);
            assert!(first.token != second.token && first.private_path != second.private_path);
        }
    }
}
