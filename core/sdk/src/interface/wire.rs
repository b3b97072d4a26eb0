//! Turns any serde type that holds tables into JSON with the tables beside it, and back.
//!
//! A table serialises as its index in a list that travels with the JSON. Serde gives a type no way to reach
//! such a list, so it is kept in a thread-local for the length of the call.

use std::cell::RefCell;

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::abi::{self, Message, Status};
use crate::{Error, Parts, Result, Table, bail};

/// The tables that travel with some JSON. One that has been deserialised leaves `None` in its place.
type TableList = Vec<Option<Parts>>;

thread_local! {
    /// It is `None` while serde is at work on plain JSON, which can hold no table.
    static ATTACHED: RefCell<Option<TableList>> = const { RefCell::new(None) };
}

/// While this lives, a list of tables is attached to the thread. Lists nest, as a payload does in a message.
struct Attachment {
    outer_list: Option<TableList>,
}

impl Attachment {
    #[inline(never)]
    fn new(tables: Vec<Parts>) -> Self {
        Self { outer_list: ATTACHED.replace(Some(tables.into_iter().map(Some).collect())) }
    }

    #[inline(never)]
    fn of_message(message: &mut Message) -> Result<Self> {
        let tables = message.take_tables().into_iter().map(Parts::import).collect::<Result<_>>()?;
        Ok(Self::new(tables))
    }

    #[inline(never)]
    fn of_tables(tables: &[Table]) -> Self {
        Self::new(tables.iter().cloned().map(Parts::from).collect())
    }

    /// The tables that have been serialised since the list was attached.
    fn into_tables(self) -> Vec<Parts> {
        ATTACHED.take().unwrap_or_default().into_iter().flatten().collect()
    }

    fn into_whole_tables(self) -> Result<Vec<Table>> {
        self.into_tables().into_iter().map(Parts::whole).collect()
    }
}

impl Drop for Attachment {
    #[inline(never)]
    fn drop(&mut self) {
        drop(ATTACHED.replace(self.outer_list.take()));
    }
}

/// Moves a table into the attached list, and returns its index there.
#[inline(never)]
fn attach(parts: &Parts) -> Result<usize> {
    ATTACHED.with_borrow_mut(|attached| {
        let Some(list) = attached else { bail!("a table cannot be written as plain JSON") };
        list.push(Some(parts.drain()));
        Ok(list.len() - 1)
    })
}

#[inline(never)]
fn attach_whole(table: &Table) -> Result<usize> {
    attach(&Parts::from(table.clone()))
}

/// Moves a table out of the attached list.
#[inline(never)]
fn detach(index: usize) -> Result<Parts> {
    let parts = ATTACHED.with_borrow_mut(|attached| attached.as_mut()?.get_mut(index)?.take());
    parts.ok_or_else(|| Error::new(format!("table {index} is missing, or is used twice")))
}

#[inline(never)]
fn detach_whole(index: usize) -> Result<Table> {
    detach(index)?.whole()
}

impl Serialize for Parts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        attach(self).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        detach(usize::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        attach_whole(self).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        detach_whole(usize::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// A value that only its owner can read, such as a model's payload. Its table indices count within it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Packed {
    /// The value as JSON, with an index in place of each table.
    #[serde(default)]
    pub data: serde_json::Value,
    /// The tables that the indices stand for.
    #[serde(default)]
    pub tables: Vec<Table>,
}

impl Packed {
    /// Packs any value, with the tables that it holds.
    pub fn new(value: &impl Serialize) -> Result<Self> {
        Self::written_by(&|| serde_json::to_value(value))
    }

    #[inline(never)]
    fn written_by(serialize: &dyn Fn() -> serde_json::Result<serde_json::Value>) -> Result<Self> {
        let attachment = Attachment::new(Vec::new());
        let data = serialize()?;
        Ok(Self { data, tables: attachment.into_whole_tables()? })
    }

    /// The value that was packed. This can be called any number of times.
    pub fn unpack<T: DeserializeOwned>(&self) -> Result<T> {
        let _attachment = Attachment::of_tables(&self.tables);
        Ok(T::deserialize(&self.data)?)
    }
}

/// Writes a value as JSON, and returns that with the tables that its indices stand for. Unlike [`Packed`], it
/// builds no tree of the JSON in memory.
pub fn to_json_and_tables(value: &impl Serialize) -> Result<(Vec<u8>, Vec<Table>)> {
    let attachment = Attachment::new(Vec::new());
    let json = serde_json::to_vec(value)?;
    Ok((json, attachment.into_whole_tables()?))
}

/// Reads what [`to_json_and_tables`] has written.
pub fn from_json_and_tables<T: DeserializeOwned>(json: &[u8], tables: &[Table]) -> Result<T> {
    let _attachment = Attachment::of_tables(tables);
    Ok(serde_json::from_slice(json)?)
}

/// A request or a reply as a message of the C interface. Any [`Parts`] in it move into the message.
pub fn encode(value: &impl Serialize) -> Result<Message> {
    message_written_by(&|| serde_json::to_string(value))
}

#[inline(never)]
fn message_written_by(serialize: &dyn Fn() -> serde_json::Result<String>) -> Result<Message> {
    let attachment = Attachment::new(Vec::new());
    let json = serialize()?;
    Ok(Message::new(json, attachment.into_tables().into_iter().map(Parts::export).collect()))
}

/// The request or the reply in a message. The tables move out of the message, so it can be decoded once.
pub fn decode<T: DeserializeOwned>(message: &mut Message) -> Result<T> {
    let _attachment = Attachment::of_message(message)?;
    Ok(serde_json::from_slice(message.json())?)
}

/// Makes a call across the interface. `None` means that the other side has no such method.
pub fn exchange<T: DeserializeOwned>(
    request: &impl Serialize,
    call: impl FnOnce(&mut Message, &mut Message) -> Status,
) -> Result<Option<T>> {
    let mut request = encode(request)?;
    match receive(|reply| call(&mut request, reply))? {
        Some(mut reply) => decode(&mut reply).map(Some),
        None => Ok(None),
    }
}

/// The reply that a call across the interface fills in, or else the error that it reports.
pub fn receive(call: impl FnOnce(&mut Message) -> Status) -> Result<Option<Message>> {
    let mut reply = Message::empty();
    let status = call(&mut reply);
    reply_or_error(status, reply)
}

#[inline(never)]
fn reply_or_error(status: Status, mut reply: Message) -> Result<Option<Message>> {
    match status {
        abi::OK => Ok(Some(reply)),
        abi::UNSUPPORTED => Ok(None),
        _ => match decode::<Error>(&mut reply) {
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
        let table = |age: f64| Table::new(2).with("age", vec![age, f64::NAN]).annotated("note", &age);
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
