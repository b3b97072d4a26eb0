//! A table as a stream of parts, for work that should not hold all of it in memory.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use crate::{Layout, Result, Table, export};

type Source = Box<dyn Iterator<Item = Result<Table>> + Send>;

/// Tables with one schema, which are read once and in order.
pub struct Parts {
    schema: SchemaRef,
    /// In a mutex so that serialising, which only borrows, can take the stream.
    source: Mutex<Source>,
}

impl Parts {
    pub fn new(schema: SchemaRef, parts: impl Iterator<Item = Result<Table>> + Send + 'static) -> Self {
        Self { schema, source: Mutex::new(Box::new(parts)) }
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn layout(&self) -> Layout {
        Layout::of(&self.schema)
    }

    /// Reads all the parts into one table.
    pub fn whole(self) -> Result<Table> {
        let schema = self.schema.clone();
        Table::concat(&schema, &self.collect::<Result<Vec<_>>>()?)
    }

    /// Moves the unread parts out.
    pub(crate) fn drain(&self) -> Self {
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        Self::new(self.schema.clone(), std::mem::replace(&mut *source, Box::new(std::iter::empty())))
    }

    pub(crate) fn export(mut self) -> FFI_ArrowArrayStream {
        let schema = self.schema.clone();
        // The other side pulls each part through a C function, which a panic must not leave.
        let batches = std::iter::from_fn(move || {
            let part = export::guard(|| self.next().transpose()).transpose()?;
            let failure = |error: crate::Error| ArrowError::ExternalError(error.to_string().into());
            Some(part.map(|table| table.batch().clone()).map_err(failure))
        });
        FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)))
    }

    pub(crate) fn import(stream: FFI_ArrowArrayStream) -> Result<Self> {
        let reader = RecordBatchStreamReader::try_new(stream)?;
        Ok(Self::new(reader.schema(), reader.map(|batch| Ok(batch?.into()))))
    }
}

impl Iterator for Parts {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        self.source.get_mut().unwrap_or_else(PoisonError::into_inner).next()
    }
}

impl From<Table> for Parts {
    fn from(table: Table) -> Self {
        Self::new(Arc::clone(table.batch().schema_ref()), std::iter::once(Ok(table)))
    }
}
