//! Lists the variables in a MATLAB file, as MathWorks' "MAT-File Format" describes level 5.
//!
//! matfile decodes the numbers, but gets only one variable at a time, already unpacked. Given a whole file,
//! it unpacks without a limit, and passes in silence over all that it cannot read, even over damage.

use std::io::Read;

use flate2::read::ZlibDecoder;
use matfile::NumericData;
use pozzolan_sdk::{Error, Result};

/// The header is a text, and ends with a version and a mark of the byte order.
pub const HEADER_BYTES: usize = 128;
/// The version of a file that is in fact HDF5, as MATLAB saves it with `-v7.3`.
const HDF5_VERSION: u16 = 0x0200;
/// An element starts with a tag that gives its type and its size.
const TAG_BYTES: usize = 8;
/// A variable's flags, dimensions and name lie within this many bytes of its start.
const DESCRIPTION_BYTES: u64 = 4096;

// These are the types of the elements that hold a variable, `miMATRIX` and `miCOMPRESSED`.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;

// A variable's flags have its class in their lowest byte.
const COMPLEX_FLAG: u32 = 0x0800;
const LOGICAL_FLAG: u32 = 0x0200;
const DOUBLE_CLASS: u8 = 6;
const INT32_CLASS: u8 = 12;
/// This is the class of tables, strings and dates. Such a variable has no dimensions before its name.
const OPAQUE_CLASS: u8 = 17;

pub fn recognises(start: &[u8]) -> bool {
    matches!(start.get(HEADER_BYTES - 4..HEADER_BYTES), Some([0, 1 | 2, b'I', b'M'] | [1 | 2, 0, b'M', b'I']))
        && start.starts_with(b"MATLAB")
}

pub struct MatFile<'a> {
    header: &'a [u8],
    body: &'a [u8],
    is_big_endian: bool,
}

pub struct Variable<'a> {
    pub name: String,
    pub content: Content,
    pub unpacked_bytes: u64,
    class: u8,
    element: Element<'a>,
}

pub enum Content {
    /// A matrix, a vector or a single number. It is real and not empty.
    Numbers { rows: usize, columns: usize, is_logical: bool },
    /// Anything else, in words for a message.
    Other(&'static str),
}

#[derive(Clone, Copy)]
struct Element<'a> {
    data_type: u32,
    data: &'a [u8],
    with_tag: &'a [u8],
}

impl<'a> MatFile<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let (header, body) = bytes.split_at_checked(HEADER_BYTES).ok_or_else(damaged)?;
        let is_big_endian = header.ends_with(b"MI");
        let version = [header[HEADER_BYTES - 4], header[HEADER_BYTES - 3]];
        if version == if is_big_endian { HDF5_VERSION.to_be_bytes() } else { HDF5_VERSION.to_le_bytes() } {
            let error = Error::new("it is a MATLAB file of version 7.3, which cannot be read");
            return Err(error.help("in MATLAB, load it and save it again with `save('data.mat', '-v7')`"));
        }
        Ok(Self { header, body, is_big_endian })
    }

    pub fn variables(&self) -> Result<Vec<Variable<'a>>> {
        let mut variables = Vec::new();
        let mut rest = self.body;
        while !rest.is_empty() {
            let element = self.next_element(&mut rest).ok_or_else(damaged)?;
            let start = unpack(element, DESCRIPTION_BYTES)?;
            let variable = self.describe(element, &start).ok_or_else(damaged)?;
            // MATLAB keeps the insides of its objects in a variable without a name.
            if !variable.name.is_empty() {
                variables.push(variable);
            }
        }
        Ok(variables)
    }

    /// The numbers of a variable, column by column.
    pub fn numbers(&self, variable: &Variable) -> Result<Vec<f64>> {
        // One byte more is asked for, so that the unpacking reaches the checksum.
        let mut matrix = unpack(variable.element, variable.unpacked_bytes + 1)?;
        // matfile 0.5 refuses the class int32, but takes the same bytes under the class double.
        if variable.class == INT32_CLASS {
            matrix[2 * TAG_BYTES + if self.is_big_endian { 3 } else { 0 }] = DOUBLE_CLASS;
        }
        let parsed = matfile::MatFile::parse(self.header.chain(matrix.as_slice())).map_err(|_| damaged())?;
        drop(matrix);
        let numbers = as_numbers(parsed.arrays().first().ok_or_else(damaged)?.data());
        match variable.content {
            Content::Numbers { rows, columns, .. } if numbers.len() == rows * columns => Ok(numbers),
            _ => Err(damaged()),
        }
    }

    /// Reads the flags, the dimensions and the name that a variable starts with.
    fn describe(&self, element: Element<'a>, start: &[u8]) -> Option<Variable<'a>> {
        let (tag, mut rest) = start.split_at_checked(TAG_BYTES)?;
        if self.word(tag)? != MATRIX {
            return None;
        }
        let flags = self.word(self.next_element(&mut rest)?.data)?;
        let class = flags as u8;
        let mut dimensions = Vec::new();
        if class != OPAQUE_CLASS {
            for word in self.next_element(&mut rest)?.data.chunks(4) {
                dimensions.push(self.word(word)? as usize);
            }
        }
        let name = String::from_utf8_lossy(self.next_element(&mut rest)?.data).into_owned();
        let unpacked_bytes = TAG_BYTES as u64 + u64::from(self.word(&tag[4..])?);
        Some(Variable { name, content: content(flags, &dimensions), unpacked_bytes, class, element })
    }

    /// Takes the first element off some bytes, with the padding after it.
    fn next_element<'b>(&self, bytes: &mut &'b [u8]) -> Option<Element<'b>> {
        let first_word = self.word(bytes)?;
        // An element of up to four bytes may have its size and its type together in its first word.
        let (data_type, size, data_start) = match first_word >> 16 {
            0 => (first_word, self.word(&bytes[4..])? as usize, TAG_BYTES),
            small_size => (first_word & 0xFFFF, small_size as usize, 4),
        };
        let with_tag = bytes.get(..data_start + size)?;
        let end = if data_type == COMPRESSED { with_tag.len() } else { with_tag.len().next_multiple_of(8) };
        *bytes = bytes.get(end..).unwrap_or_default();
        Some(Element { data_type, data: &with_tag[data_start..], with_tag })
    }

    /// The 32-bit number that some bytes start with.
    fn word(&self, bytes: &[u8]) -> Option<u32> {
        let word = *bytes.first_chunk()?;
        Some(if self.is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }
}

/// The first bytes of the matrix that an element is or holds, from its tag on.
fn unpack(element: Element, most_bytes: u64) -> Result<Vec<u8>> {
    let mut matrix = Vec::new();
    if element.data_type == COMPRESSED {
        ZlibDecoder::new(element.data).take(most_bytes).read_to_end(&mut matrix).map_err(|_| damaged())?;
    } else {
        element.with_tag.take(most_bytes).read_to_end(&mut matrix)?;
    }
    Ok(matrix)
}

fn content(flags: u32, dimensions: &[usize]) -> Content {
    Content::Other(match (flags as u8, dimensions) {
        (1, _) => "a cell array",
        (2, _) => "a struct",
        (4, _) => "text",
        (5, _) => "a sparse matrix",
        (6..=15, _) if flags & COMPLEX_FLAG != 0 => "complex numbers",
        (6..=15, _) if dimensions.contains(&0) => "empty",
        (6..=15, &[rows, columns]) => {
            return Content::Numbers { rows, columns, is_logical: flags & LOGICAL_FLAG != 0 };
        }
        (6..=15, _) => "an array of more than two dimensions",
        _ => "a table or another object",
    })
}

fn as_numbers(data: &NumericData) -> Vec<f64> {
    fn widened<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
        values.iter().map(|&value| value.into()).collect()
    }
    match data {
        NumericData::Double { real, .. } => real.clone(),
        // Going by its shortest spelling keeps 0.1 from becoming 0.10000000149.
        NumericData::Single { real, .. } => {
            real.iter().map(|value| value.to_string().parse().unwrap_or(f64::NAN)).collect()
        }
        NumericData::Int8 { real, .. } => widened(real),
        NumericData::UInt8 { real, .. } => widened(real),
        NumericData::Int16 { real, .. } => widened(real),
        NumericData::UInt16 { real, .. } => widened(real),
        NumericData::Int32 { real, .. } => widened(real),
        NumericData::UInt32 { real, .. } => widened(real),
        NumericData::Int64 { real, .. } => real.iter().map(|&value| value as f64).collect(),
        NumericData::UInt64 { real, .. } => real.iter().map(|&value| value as f64).collect(),
    }
}

fn damaged() -> Error {
    Error::new("the MATLAB file is damaged or cut short").help("copy or save it again")
}
