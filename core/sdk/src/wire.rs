//! Turns any serde type that holds tables into JSON with the tables beside it, and back.
//!
//! A table serialises as its index in a list that travels with the JSON. Serde gives a type no way to reach such
//! a list, so it is kept in a thread-local for the length of the call.

use std::cell::RefCell;

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Parts, Result, Table, abi, bail};

thread_local! {
    static ATTACHED: RefCell<Option<Vec<Option<Parts>>>> = const { RefCell::new(None) };
}

/// Runs `work` with `tables` attached, and returns those that are attached afterwards.
fn attaching<T>(tables: Vec<Parts>, work: impl FnOnce() -> T) -> (T, Vec<Parts>) {
    let outer = ATTACHED.replace(Some(tables.into_iter().map(Some).collect()));
    let result = work();
    (result, ATTACHED.replace(outer).into_iter().flatten().flatten().collect())
}

impl Serialize for Parts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let index = ATTACHED.with_borrow_mut(|attached| {
            let attached = attached.as_mut()?;
            attached.push(Some(self.drain()));
            Some(attached.len() - 1)
        });
        index
            .ok_or_else(|| S::Error::custom("a table cannot be written as plain JSON"))?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let index = usize::deserialize(deserializer)?;
        let parts = ATTACHED.with_borrow_mut(|attached| attached.as_mut()?.get_mut(index)?.take());
        parts.ok_or_else(|| D::Error::custom(format!("table {index} is missing, or is used twice")))
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Parts::from(self.clone()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Parts::deserialize(deserializer)?.whole().map_err(D::Error::custom)
    }
}

/// A value that only its owner can read, such as a model's payload. Its table indices count within it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Packed {
    #[serde(default)]
    pub data: serde_json::Value,
    #[serde(default)]
    pub tables: Vec<Table>,
}

impl Packed {
    pub fn new(value: &impl Serialize) -> Result<Self> {
        let (data, tables) = attaching(Vec::new(), || serde_json::to_value(value));
        Ok(Self { data: data?, tables: tables.into_iter().map(Parts::whole).collect::<Result<_>>()? })
    }

    pub fn unpack<T: DeserializeOwned>(&self) -> Result<T> {
        let tables = self.tables.iter().cloned().map(Parts::from).collect();
        Ok(attaching(tables, || T::deserialize(&self.data)).0?)
    }
}

pub fn encode(value: &impl Serialize) -> Result<abi::Message> {
    let (json, tables) = attaching(Vec::new(), || serde_json::to_string(value));
    Ok(abi::Message::new(json?, tables.into_iter().map(Parts::export).collect()))
}

pub fn decode<T: DeserializeOwned>(message: &mut abi::Message) -> Result<T> {
    let tables = message.take_tables().into_iter().map(Parts::import).collect::<Result<_>>()?;
    Ok(attaching(tables, || serde_json::from_slice(message.json())).0?)
}

/// Makes a call across the interface. `None` means that the other side has no such method.
pub fn exchange<T: DeserializeOwned>(
    request: &impl Serialize,
    call: impl FnOnce(&mut abi::Message, &mut abi::Message) -> abi::Status,
) -> Result<Option<T>> {
    let mut request = encode(request)?;
    let reply = receive(|reply| call(&mut request, reply))?;
    reply.map(|mut reply| decode(&mut reply)).transpose()
}

/// The reply that a call across the interface fills in, or else the error that it reports.
pub fn receive(call: impl FnOnce(&mut abi::Message) -> abi::Status) -> Result<Option<abi::Message>> {
    let mut reply = abi::Message::empty();
    match call(&mut reply) {
        abi::OK => Ok(Some(reply)),
        abi::UNSUPPORTED => Ok(None),
        status => match decode::<Error>(&mut reply) {
            Ok(error) if !error.problems.is_empty() => Err(error),
            _ => bail!("the call failed with status {status}, and gave no reason"),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Nested {
        first: Table,
        inner: Packed,
        no_columns: Table,
    }

    #[test]
    fn nested_tables_survive_the_c_interface() {
        let table = |x: f64| Table::new(2).with("x", vec![x, f64::NAN]).annotated("note", &x);
        let inner = Packed::new(&(0.1 + 0.2, table(2.0))).unwrap();
        let sent = Nested { first: table(1.0), inner, no_columns: Table::new(3) };
        let received: Nested = decode(&mut encode(&sent).unwrap()).unwrap();
        assert_eq!(received, sent);
        assert_eq!(received.inner.unpack::<(f64, Table)>().unwrap(), (0.1 + 0.2, table(2.0)));
    }

    #[test]
    fn a_panic_in_a_stream_reaches_the_reader_as_an_error() {
        let parts = Parts::new(Table::new(0).batch().schema(), std::iter::from_fn(|| panic!("broken part")));
        let error = decode::<Table>(&mut encode(&parts).unwrap()).unwrap_err();
        assert!(error.to_string().contains("broken part"), "{error}");
    }
}
