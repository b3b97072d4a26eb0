//! This module splits a field into its frames as the table's parts arrive, so that a long test need not fit
//! in memory. A part may hold several frames, and a frame may run on over several parts.

use std::collections::{HashSet, VecDeque};

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::prelude::*;

use crate::frame::Frame;
use crate::layout::{labels, with_label_roles};

/// The values of a frame's labels, as text.
type FrameKey = Vec<Option<String>>;

/// The frames of a field, in the order of their first rows.
pub fn frames(parts: Parts) -> impl Iterator<Item = Result<Frame>> + Send + 'static {
    let label_names = labels(&parts.layout()).into_iter().map(|column| column.name).collect();
    let mut splitter = Splitter { parts, label_names, pending: VecDeque::new(), seen: HashSet::new() };
    std::iter::from_fn(move || splitter.next_frame().transpose())
}

struct Splitter {
    parts: Parts,
    label_names: Vec<String>,
    /// The frames that have been read and not yet handed out. The last may go on in the next part.
    pending: VecDeque<PendingFrame>,
    /// Every frame so far, by which one is noticed that turns up again after another.
    seen: HashSet<FrameKey>,
}

struct PendingFrame {
    key: FrameKey,
    /// Its rows in each part that has any.
    pieces: Vec<Table>,
}

impl Splitter {
    fn next_frame(&mut self) -> Result<Option<Frame>> {
        // A frame is known to be complete only once another has started.
        while self.pending.len() < 2 {
            let Some(part) = self.parts.next() else { break };
            self.add_part(&part?)?;
        }
        let Some(frame) = self.pending.pop_front() else { return Ok(None) };
        let points = Table::concat(self.parts.schema(), &frame.pieces)?;
        let labels = points.select(&self.label_names)?.take(&[0])?;
        Frame::new(with_label_roles(&labels), points).map(Some)
    }

    fn add_part(&mut self, part: &Table) -> Result<()> {
        if part.rows() == 0 {
            return Ok(());
        }
        let labels = part.select(&self.label_names)?;
        let varying_labels: Vec<String> =
            labels.columns().filter(|(_, cells)| varies(cells)).map(|(column, _)| column.name).collect();
        // Most parts are one file and one frame, and need no grouping or copying.
        if varying_labels.is_empty() {
            let key = labels.cells(0, &self.label_names)?;
            return self.add_piece(key, part.clone());
        }

        let rows_of_frames = labels.groups(&varying_labels)?.rows();
        if rows_of_frames.len() > part.rows() / 2 {
            let error =
                Error::new("the columns before `x` name single points, where they should name a frame");
            return Err(error.help("read the files with `dic.read`"));
        }
        for rows in rows_of_frames {
            let key = labels.cells(rows[0], &self.label_names)?;
            self.add_piece(key, part.take(&rows)?)?;
        }
        Ok(())
    }

    fn add_piece(&mut self, key: FrameKey, piece: Table) -> Result<()> {
        if let Some(last) = self.pending.back_mut()
            && last.key == key
        {
            last.pieces.push(piece);
            return Ok(());
        }
        if !self.seen.insert(key.clone()) {
            bail!("the points of each frame must stand together in the table");
        }
        self.pending.push_back(PendingFrame { key, pieces: vec![piece] });
        Ok(())
    }
}

/// Whether any cell differs from the one after it. There must be at least one.
fn varies(cells: &ArrayRef) -> bool {
    let pairs = cells.len() - 1;
    cells.slice(0, pairs).as_ref() != cells.slice(1, pairs).as_ref()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A field that arrives in parts, each of which has points at these stages.
    fn field(stages_of_parts: &[&[f64]]) -> Parts {
        let part = |stages: &[f64]| {
            let zeros = vec![0.0; stages.len()];
            Table::new(stages.len()).with("stage", stages.to_vec()).with("x", zeros.clone()).with("y", zeros)
        };
        let parts: Vec<Table> = stages_of_parts.iter().map(|stages| part(stages)).collect();
        Parts::new(parts[0].batch().schema(), parts.into_iter().map(Ok))
    }

    #[test]
    fn a_frame_may_run_on_into_the_next_part() {
        let parts = field(&[&[1.0, 1.0, 2.0, 2.0], &[], &[2.0]]);
        let found: Vec<Frame> = frames(parts).collect::<Result<_>>().unwrap();
        let sizes: Vec<usize> = found.iter().map(|frame| frame.x.len()).collect();
        assert_eq!(sizes, [2, 3]);
        assert_eq!(found[1].name(), "stage 2");
        assert_eq!(found[1].labels.column("stage").unwrap().role, Some(ColumnRole::Label));
    }

    #[test]
    fn a_frame_that_turns_up_again_is_refused() {
        let parts = field(&[&[1.0], &[2.0], &[1.0]]);
        let error = frames(parts).find_map(Result::err).unwrap();
        assert!(error.to_string().contains("must stand together"));
    }
}
