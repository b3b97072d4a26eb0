//! A table as a stream of parts, for work that should not hold all of it in memory.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use crate::guard::guard;
use crate::{Layout, Result, Table};

/// Tables with one schema, which are read once and in order.
pub struct Parts {
    schema: SchemaRef,
    /// It is in a mutex so that serialising, which only borrows, can take the stream.
    unread: Mutex<Box<dyn Iterator<Item = Result<Table>> + Send>>,
}

impl Parts {
    /// A stream of `parts`, which must all have `schema`. Each is computed only when it is read.
    pub fn new(schema: SchemaRef, parts: impl Iterator<Item = Result<Table>> + Send + 'static) -> Self {
        Self { schema, unread: Mutex::new(Box::new(parts)) }
    }

    /// The Arrow schema of every part.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// The columns and the metadata of every part.
    pub fn layout(&self) -> Layout {
        Layout::of(&self.schema)
    }

    /// Reads all the parts into one table.
    pub fn whole(self) -> Result<Table> {
        let schema = self.schema.clone();
        let parts: Vec<Table> = self.collect::<Result<_>>()?;
        Table::concat(&schema, &parts)
    }

    /// Moves the unread parts out, and leaves none.
    pub(crate) fn drain(&self) -> Self {
        let mut unread = self.unread.lock().unwrap_or_else(PoisonError::into_inner);
        Self::new(self.schema.clone(), std::mem::replace(&mut *unread, Box::new(std::iter::empty())))
    }

    /// The parts as a stream of Arrow's C interface.
    pub(crate) fn export(mut self) -> FFI_ArrowArrayStream {
        let schema = self.schema.clone();
        let batches = std::iter::from_fn(move || self.next_batch());
        FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)))
    }

    fn next_batch(&mut self) -> Option<Result<RecordBatch, ArrowError>> {
        // The other side pulls each part through a C function, which a panic must not leave.
        match guard(|| self.next().transpose()) {
            Ok(Some(part)) => Some(Ok(part.batch().clone())),
            Ok(None) => None,
            Err(error) => Some(Err(ArrowError::ExternalError(error.to_string().into()))),
        }
    }

    /// The parts of a stream of Arrow's C interface.
    pub(crate) fn import(stream: FFI_ArrowArrayStream) -> Result<Self> {
        let reader = RecordBatchStreamReader::try_new(stream)?;
        Ok(Self::new(reader.schema(), reader.map(|batch| Ok(batch?.into()))))
    }
}

impl Iterator for Parts {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        self.unread.get_mut().unwrap_or_else(PoisonError::into_inner).next()
    }
}

impl From<Table> for Parts {
    fn from(table: Table) -> Self {
        Self::new(Arc::clone(table.batch().schema_ref()), std::iter::once(Ok(table)))
    }
}
