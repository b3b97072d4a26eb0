//! Decides who may see the page.

use std::net::IpAddr;

use hyper::http::uri::Authority;
use hyper::{HeaderMap, StatusCode, header};
use pozzolan_sdk::{Error, Result};

use super::Listen;
use super::reply::{Call, Refusal, Reply};

const SHORTEST_TOKEN: usize = 16;

pub struct Gate {
    host_names: Vec<String>,
    token: Option<String>,
    /// A browser shares cookies between ports, so the name has ours in it.
    cookie: String,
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
            // A name of its own means that others come through a proxy.
            None if !listen.address.is_loopback() || !listen.host_names.is_empty() => {
                let mut bytes = [0; 16];
                getrandom::fill(&mut bytes)?;
                Some(format!("{:032x}", u128::from_le_bytes(bytes)))
            }
            given => given.clone(),
        };
        Ok(Self { host_names: listen.host_names.clone(), token, cookie: format!("pozzolan-{port}=") })
    }

    /// What the page's address must end in.
    pub fn query(&self) -> String {
        self.token.as_ref().map(|token| format!("?token={token}")).unwrap_or_default()
    }

    /// Refuses a request, or lets it pass. A reply in its place trades the token in the address for a cookie.
    pub fn admit(&self, headers: &HeaderMap, call: &Call, local: IpAddr) -> Result<Option<Reply>, Refusal> {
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
        let Some(token) = &self.token else { return Ok(None) };
        // Hashes are compared in constant time.
        let is_token = |given: &str| blake3::hash(given.as_bytes()) == blake3::hash(token.as_bytes());
        if call.path == "/" && call.query.get("token").is_some_and(|given| is_token(given)) {
            let cookie = format!("{}{token}; Path=/; HttpOnly; SameSite=Lax", self.cookie);
            let headers = vec![(header::LOCATION, "./".into()), (header::SET_COOKIE, cookie)];
            return Ok(Some(Reply { status: StatusCode::SEE_OTHER, headers, body: Default::default() }));
        }
        let cookies = texts(header::COOKIE).flat_map(|line| line.split(';'));
        let bearers = texts(header::AUTHORIZATION).filter_map(|line| line.strip_prefix("Bearer "));
        match cookies.filter_map(|own| own.trim().strip_prefix(&self.cookie)).chain(bearers).any(is_token) {
            true => Ok(None),
            false => Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                "a token is needed: open the address that `pozzolan serve` printed",
            )),
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_address_but_loopback_gets_a_fresh_token() {
        let query = |address: &str| {
            let listen =
                Listen { address: address.parse().unwrap(), port: None, host_names: Vec::new(), token: None };
            Gate::new(&listen, 1).unwrap().query()
        };
        assert_eq!(query("127.0.0.1") + &query("::1"), "");
        assert!(query("0.0.0.0").len() > 32 && query("::") != query("::"));
    }
}
