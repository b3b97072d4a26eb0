//! What a column holds, as a user would say it. Many of Arrow's types are of one kind.

use arrow_schema::{DataType, Field};
use serde::{Deserialize, Serialize};

/// The key under which Arrow names a field's extension type.
pub(super) const EXTENSION_KEY: &str = "ARROW:extension:name";
/// The extension type of a binary column whose cells are PNG, JPEG, BMP or TIFF files.
pub(super) const IMAGE_EXTENSION_TYPE: &str = "pozzolan.image";

/// What the cells of a column hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnKind {
    /// Numbers, whole or not.
    Number,
    /// Text.
    Text,
    /// True or false.
    Boolean,
    /// A date, with or without a time of day.
    Date,
    /// The bytes of an image file.
    Image,
    /// No values at all, so it may stand for any kind.
    Empty,
    /// Lists, structs and bytes.
    #[serde(other)]
    Other,
}

impl ColumnKind {
    /// The extensions of the files that an image cell can hold.
    pub const IMAGE_EXTENSIONS: [&str; 6] = ["png", "bmp", "tif", "tiff", "jpg", "jpeg"];

    /// The kind of an Arrow field.
    pub fn of(field: &Field) -> Self {
        match field.metadata().get(EXTENSION_KEY) {
            Some(extension_type) if extension_type == IMAGE_EXTENSION_TYPE => Self::Image,
            _ => Self::of_type(field.data_type()),
        }
    }

    fn of_type(data_type: &DataType) -> Self {
        match data_type {
            DataType::Null => Self::Empty,
            DataType::Boolean => Self::Boolean,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Self::Text,
            DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) => Self::Date,
            DataType::Dictionary(_, values) => Self::of_type(values),
            numeric if numeric.is_numeric() => Self::Number,
            _ => Self::Other,
        }
    }

    /// Whether [`Table::numbers`](crate::Table::numbers) can read such a column.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Boolean | Self::Empty)
    }

    /// What such a column holds, in words for a message.
    pub fn contents(self) -> &'static str {
        match self {
            Self::Number => "numbers",
            Self::Text => "text",
            Self::Boolean => "true or false",
            Self::Date => "dates",
            Self::Image => "images",
            Self::Empty => "nothing",
            Self::Other => "nested values",
        }
    }
}
