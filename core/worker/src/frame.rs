//! A message between the host and a worker is sent as one *frame*: its JSON, and then each table that it
//! holds as an Arrow stream. The JSON refers to a table by its position.
//!
//! The frame starts with the number of these pieces, and each piece with its length in bytes. All those
//! numbers take eight bytes, the least significant first.

use std::io::{self, ErrorKind, Read, Write};

use pozzolan_sdk::{Result, Table, wire};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Writes a message, with one call, so that a reader seldom has to wait for the rest of it.
pub fn write(channel: &mut impl Write, message: &impl Serialize) -> Result<()> {
    let (json, tables) = wire::to_json_and_tables(message)?;
    let mut frame = Vec::new();
    push_number(&mut frame, 1 + tables.len());
    push_piece(&mut frame, &json);
    for table in tables {
        push_piece(&mut frame, &table.to_stream()?);
    }
    Ok(channel.write_all(&frame)?)
}

fn push_number(frame: &mut Vec<u8>, number: usize) {
    frame.extend_from_slice(&(number as u64).to_le_bytes());
}

fn push_piece(frame: &mut Vec<u8>, piece: &[u8]) {
    push_number(frame, piece.len());
    frame.extend_from_slice(piece);
}

/// Waits for the next message. After an error the channel is of no more use, whether it was closed or
/// damaged.
pub fn read<T: DeserializeOwned>(channel: &mut impl Read) -> Result<T> {
    let pieces = read_number(channel)?;
    let json = read_piece(channel)?;
    let mut tables = Vec::new();
    for _ in 1..pieces {
        tables.push(Table::from_stream(&read_piece(channel)?)?);
    }
    wire::from_json_and_tables(&json, &tables)
}

fn read_number(channel: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    channel.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}

fn read_piece(channel: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = read_number(channel)?;
    // The buffer grows as the bytes arrive, so a damaged length cannot ask for all the memory there is.
    let mut piece = Vec::new();
    if channel.take(length).read_to_end(&mut piece)? as u64 != length {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(piece)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Message = (String, Vec<Table>);

    fn message() -> Message {
        let loads = Table::new(2).with("load", vec![0.1 + 0.2, f64::NAN]);
        ("a line\nand another".into(), vec![loads, Table::new(3)])
    }

    #[test]
    fn messages_come_back_in_order_with_their_tables_as_raw_streams() {
        let mut channel = Vec::new();
        write(&mut channel, &message()).unwrap();
        write(&mut channel, &u64::MAX).unwrap();
        let stream = message().1[0].to_stream().unwrap();
        assert!(channel.windows(stream.len()).any(|window| window == stream));

        let mut channel = channel.as_slice();
        assert_eq!(read::<Message>(&mut channel).unwrap(), message());
        assert_eq!(read::<u64>(&mut channel).unwrap(), u64::MAX);
        assert!(read::<u64>(&mut channel).is_err());
    }

    #[test]
    fn a_frame_that_is_cut_short_or_garbled_is_an_error() {
        let mut channel = Vec::new();
        write(&mut channel, &message()).unwrap();
        for length in 0..channel.len() {
            assert!(read::<Message>(&mut &channel[..length]).is_err());
        }
        assert!(read::<Message>(&mut &[0xff; 64][..]).is_err());
    }
}
