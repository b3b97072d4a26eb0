//! This makes the record of a finished run, before any of its files are written.

use std::path::Path;

use pozzolan_run::FinishedRun;
use pozzolan_sdk::{Result, Tag};
use pozzolan_store::{VERSION, ValueRef};

use crate::record::{self, NodeRecord, PipelineRecord, RunRecord, Scores, timestamp};
use crate::{methods, seal};

/// The record of a run, without its result files.
pub fn describe(run: &FinishedRun) -> Result<RunRecord> {
    let FinishedRun { checked, computed, store, started, .. } = *run;
    let pipeline = &checked.pipeline;
    let time = timestamp(started);
    let file =
        Path::new(&pipeline.source.name).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut record = RunRecord {
        format: record::FORMAT,
        id: time.replace(['-', ':'], ""),
        pozzolan: VERSION.into(),
        started: time,
        ok: computed.is_good(),
        pipeline: PipelineRecord {
            file,
            title: pipeline.title.clone(),
            caveat: pipeline.caveat.clone(),
            text: pipeline.source.text.clone(),
        },
        params: pipeline.params.clone(),
        seed: pipeline.seed,
        jobs: run.jobs,
        seal: seal::BLANK.into(),
        ..RunRecord::default()
    };
    for (node, ended) in checked.graph.nodes.values().zip(&computed.nodes) {
        let outputs = || node.outputs().iter().zip(computed.outputs.get(&node.name).into_iter().flatten());
        let hashes = outputs().map(|(port, output)| (port.name.to_string(), output.digest)).collect();
        record.nodes.push(NodeRecord {
            report: ended.report.clone(),
            basis: ended.basis.clone(),
            outputs: hashes,
        });
        for (tag, (_, value_ref)) in
            outputs().flat_map(|(port, output)| output.values.iter().map(|value| (port.tag, value)))
        {
            match (tag, value_ref) {
                (Some(Tag::Scores), ValueRef::Table(stack)) => {
                    record.scores.push(Scores::of(&node.name, stack, store)?)
                }
                (Some(Tag::Front), ValueRef::Table(stack)) if stack.rows() <= record::FEW_DESIGNS => {
                    record.designs.push(Scores::of(&node.name, stack, store)?.numbered())
                }
                (Some(Tag::Dropped), ValueRef::Table(stack)) => {
                    *record.dropped.entry(node.name.clone()).or_default() += stack.rows()
                }
                _ => {}
            }
        }
    }
    (record.methods, record.citations) = methods::paragraph(&record.nodes, &checked.registry);
    record.seconds = run.began.elapsed().unwrap_or_default().as_secs_f64();
    Ok(record)
}
