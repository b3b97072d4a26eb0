//! Publishing a run: its result files, its record and its report.

pub(crate) mod claim;
pub mod diff;
pub(crate) mod export;
mod folder;
pub mod grid;
pub mod history;
pub(crate) mod list;
mod methods;
pub mod record;
pub(crate) mod seal;
pub(crate) mod stale;
pub mod text;
pub mod workbook;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pozzolan_sdk::{Result, Tag, names};

use self::claim::Claimant;
use self::export::Exporter;
use self::folder::Folder;
use self::record::{NodeRecord, PipelineRecord, ResultRecord, RunRecord, Scores};
pub use self::stale::OutOfDate;
use crate::check::Checked;
use crate::memory::Memory;
use crate::plugins::Registry;
use crate::schedule::Computed;
use crate::store::{Shelf, Store};
use crate::survey::Survey;
use crate::worker::protocol::Held;
use crate::{VERSION, report};

/// A run that has reached its end.
pub struct Published {
    pub record: RunRecord,
    pub report: PathBuf,
    /// The file that holds the record.
    pub record_file: PathBuf,
    /// Whether a node failed for a cause in the machine, which may pass.
    pub worth_retrying: bool,
}

pub(crate) struct Publisher<'a> {
    pub store: &'a Store,
    pub claimant: &'a Claimant,
    pub survey: &'a mut Survey,
    pub memory: &'a Memory,
}

/// The record of a run, without its result files.
pub(crate) fn describe(
    checked: &Checked,
    computed: &Computed,
    registry: &Registry,
    store: &Store,
    started: SystemTime,
) -> Result<RunRecord> {
    let pipeline = &checked.pipeline;
    let time = timestamp(started);
    let file =
        Path::new(&pipeline.source.name).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut record = RunRecord {
        format: record::FORMAT,
        id: time.replace(['-', ':'], ""),
        pozzolan: VERSION.into(),
        started: time,
        ok: computed.nodes.iter().all(|ended| ended.report.state.is_good()),
        pipeline: PipelineRecord {
            file,
            title: pipeline.title.clone(),
            caveat: pipeline.caveat.clone(),
            text: pipeline.source.text.clone(),
        },
        params: pipeline.params.clone(),
        seed: pipeline.seed,
        seal: seal::BLANK.into(),
        ..RunRecord::default()
    };
    for (node, ended) in checked.graph.nodes.values().zip(&computed.nodes) {
        let outputs = || node.outputs().iter().zip(computed.finished.get(&node.name).into_iter().flatten());
        let hashes = outputs().map(|(port, output)| (port.name.to_string(), output.digest)).collect();
        record.nodes.push(NodeRecord {
            report: ended.report.clone(),
            basis: ended.basis.clone(),
            outputs: hashes,
        });
        for (tag, (_, held)) in
            outputs().flat_map(|(port, output)| output.values.iter().map(|value| (port.tag, value)))
        {
            match (tag, held) {
                (Some(Tag::Scores), Held::Table(stack)) => {
                    record.scores.push(Scores::of(&node.name, stack, store)?)
                }
                (Some(Tag::Front), Held::Table(stack)) if stack.rows() <= record::FEW_DESIGNS => {
                    record.designs.push(Scores::of(&node.name, stack, store)?.numbered())
                }
                (Some(Tag::Dropped), Held::Table(stack)) => {
                    *record.dropped.entry(node.name.clone()).or_default() += stack.rows()
                }
                _ => {}
            }
        }
    }
    (record.methods, record.citations) = methods::paragraph(&record.nodes, registry);
    Ok(record)
}

impl Publisher<'_> {
    /// `whole` says that the outputs are the pipeline's own, so that those which it no longer has can go.
    /// `None` means that a later run has published from newer files, so that this one must start over.
    pub fn publish(
        self,
        checked: &Checked,
        computed: &Computed,
        mut record: RunRecord,
        whole: bool,
    ) -> Result<Option<Published>> {
        let mut folder = Folder::open(self.claimant, self.survey)?;
        let (last, changed) = (folder.last_record(), folder.survey.differences());
        if let Some(first) = changed.keys().next() {
            if last.as_ref().is_some_and(|last| {
                last.started > record.started && last.started < timestamp(SystemTime::now())
            }) {
                return Ok(None);
            }
            let name = crate::glob::relative_name(&checked.pipeline.folders.pipeline, first);
            let more = if changed.len() > 1 {
                format!(" and {}", names::count(changed.len() - 1, "more file"))
            } else {
                String::new()
            };
            folder
                .warnings
                .push(format!("{name}{more} changed during the run, and the results do not have that yet"));
        }
        let pipeline = whole.then(|| record.pipeline.file.clone());
        let mut exporter =
            Exporter { store: self.store, folder: &mut folder, pipeline, stems: Default::default() };
        record.results = exporter.export(checked, &computed.finished)?;
        folder.commit(|origin| {
            match record.results.iter().find(|r| r.node == origin.node && r.port == origin.port) {
                Some(result) => result.up_to_date,
                None => whole && record.ok && origin.pipeline.is_some(),
            }
        })?;
        let keeps_others = !(whole && record.ok);
        if let Some(last) = &last {
            record.earlier = stale::earlier_nodes(last, &record, keeps_others);
        }
        // Files that this run has left alone keep their place in the record and in the report.
        let mut earlier = last.map(|earlier| earlier.results).unwrap_or_default();
        for result in &mut record.results {
            let before =
                earlier.extract_if(.., |old| old.node == result.node && old.port == result.port).last();
            result.run = if result.up_to_date {
                record.id.clone()
            } else {
                before.map(|old| old.run).unwrap_or_default()
            };
        }
        earlier.retain(|old| keeps_others && !folder.earlier(&old.node, &old.port).is_empty());
        record.results.extend(earlier.into_iter().map(|old| ResultRecord { up_to_date: false, ..old }));
        let published = finish(folder, record, self.memory, self.store)?;
        let json = seal::sealed(serde_json::to_string(&published.record)?);
        self.claimant.history.add(&published.record.id, &json, &self.store.shelf(Shelf::Staging))?;
        Ok(Some(Published { worth_retrying: computed.worth_retrying, ..published }))
    }
}

/// In this form, times sort as texts.
fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time).to_string()
}

/// Writes the record and the report.
fn finish(mut folder: Folder, mut record: RunRecord, memory: &Memory, store: &Store) -> Result<Published> {
    let report_name = folder.sealed_name(list::REPORT)?;
    let record_name = folder.sealed_name(list::RECORD)?;
    // A record that is only being marked keeps the warnings of its run.
    if record.warnings.is_empty() {
        record.warnings = folder.take_warnings();
    }
    let page = report::render(&record, memory.published(&folder.path, store), store)?;
    let record_file = folder.put_sealed(&record_name, serde_json::to_string_pretty(&record)? + "\n")?;
    let report = folder.put_sealed(&report_name, page)?;
    Ok(Published { record, report, record_file, worth_retrying: false })
}
