//! Makes the record of a finished run, before any of its files are written.

use std::path::Path;

use indexmap::IndexMap;
use pozzolan_run::FinishedRun;
use pozzolan_sdk::{Result, Tag};
use pozzolan_store::{Output, Store, VERSION, ValueRef};

use crate::record::{self, NodeRecord, PipelineRecord, RunRecord, Scores, timestamp};
use crate::{methods, seal};

/// Gives the record of a run, without its result files.
pub fn describe(run: &FinishedRun) -> Result<RunRecord> {
    let FinishedRun { checked, computed, store, .. } = *run;
    let mut record = record_without_nodes(run);
    for (node, ended) in checked.graph.nodes.values().zip(&computed.nodes) {
        let outputs = computed.outputs.get(&node.name).into_iter().flatten();
        let mut hashes = IndexMap::new();
        for (port, output) in node.outputs().iter().zip(outputs) {
            hashes.insert(port.name.to_string(), output.digest);
            summarize(&mut record, &node.name, port.tag, output, store)?;
        }
        record.nodes.push(NodeRecord {
            report: ended.report.clone(),
            basis: ended.basis.clone(),
            outputs: hashes,
        });
    }
    let paragraph = methods::paragraph(&record.nodes, &checked.registry);
    record.methods = paragraph.text;
    record.citations = paragraph.citations;
    record.seconds = run.began.elapsed().unwrap_or_default().as_secs_f64();
    Ok(record)
}

fn record_without_nodes(run: &FinishedRun) -> RunRecord {
    let pipeline = &run.checked.pipeline;
    let started = timestamp(run.started);
    let file = Path::new(&pipeline.source.name).file_name().unwrap_or_default();
    RunRecord {
        format: record::FORMAT,
        id: started.replace(['-', ':'], ""),
        pozzolan: VERSION.into(),
        started,
        ok: run.computed.is_good(),
        pipeline: PipelineRecord {
            file: file.to_string_lossy().into_owned(),
            title: pipeline.title.clone(),
            caveat: pipeline.caveat.clone(),
            text: pipeline.source.text.clone(),
        },
        params: pipeline.params.clone(),
        seed: pipeline.seed,
        jobs: run.jobs,
        seal: seal::BLANK.into(),
        ..RunRecord::default()
    }
}

/// Copies into the record what an output's tag calls for, so that runs can be compared without their caches.
fn summarize(
    record: &mut RunRecord,
    node: &str,
    tag: Option<Tag>,
    output: &Output,
    store: &Store,
) -> Result<()> {
    for (_, value) in &output.values {
        let ValueRef::Table(stack) = value else { continue };
        match tag {
            Some(Tag::Scores) => record.scores.push(Scores::of(node, stack, store)?),
            Some(Tag::Front) if stack.rows() <= record::FEW_DESIGNS => {
                record.designs.push(Scores::of(node, stack, store)?.numbered());
            }
            Some(Tag::Dropped) => *record.dropped.entry(node.into()).or_default() += stack.rows(),
            _ => {}
        }
    }
    Ok(())
}
