//! Writes a study's outputs as the files that users take away.
//!
//! An output's kind and tag decide which files it gets: a table becomes CSV, Parquet and a workbook, a figure
//! becomes a picture in each of its formats, a table of files becomes those, and a model is copied as it is
//! stored.

use std::collections::HashSet;
use std::io::Write;

use indexmap::IndexMap;
use pozzolan_pipeline::Checked;
use pozzolan_run::NodeOutputs;
use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Port, Result, Tag, bail};
use pozzolan_store::results_list::Origin;
use pozzolan_store::{Digest, Output, Stack, Store, ValueRef, codec};

use crate::folder::Folder;
use crate::pictures::{self, Size};
pub use crate::pictures::{BINARY_FORMATS, Picture, SVG, figures};
use crate::record::ResultRecord;
use crate::{text, workbook};

/// A choice is cut to this many characters in a file's name, so that several fit within a system's limit.
const LONGEST_CHOICE: usize = 40;

/// Prepares the result files of one run in an open results folder.
pub(crate) struct Exporter<'a, 'snapshot> {
    store: &'a Store,
    folder: &'a mut Folder<'snapshot>,
    /// This is the pipeline's file name if the run was of its `outputs`, and not of nodes that the user
    /// named.
    pipeline: Option<String>,
    /// The stems of the files so far are kept in lower case, since many file systems ignore case.
    used_stems: HashSet<String>,
}

/// The files that one output has got so far.
struct OutputFiles {
    origin: Origin,
    /// The name of each file starts with this.
    stem: String,
    hashes: IndexMap<String, Digest>,
}

impl<'a, 'snapshot> Exporter<'a, 'snapshot> {
    pub fn new(store: &'a Store, folder: &'a mut Folder<'snapshot>, pipeline: Option<String>) -> Self {
        Self { store, folder, pipeline, used_stems: HashSet::new() }
    }

    /// Prepares the files of each wanted output. One that has no value in this run keeps its earlier files.
    pub fn export(&mut self, checked: &Checked, finished: &NodeOutputs) -> Result<Vec<ResultRecord>> {
        let mut records: Vec<ResultRecord> = Vec::new();
        for link in &checked.outputs {
            for (position, port) in checked.graph.nodes[&link.node].outputs().iter().enumerate() {
                let is_wanted = link.port.is_none_or(|wanted| wanted == position);
                let is_done = records.iter().any(|done| done.node == link.node && done.position == position);
                if !is_wanted || is_done {
                    continue;
                }
                let output = finished.get(&link.node).map(|outputs| &outputs[position]);
                if position > 0 && link.port.is_none() && output.is_some_and(does_not_apply) {
                    continue;
                }
                let files = match output {
                    Some(output) => self.export_output(&link.node, position, port, output)?,
                    None => self.folder.earlier_files(&link.node, &port.name),
                };
                records.push(ResultRecord {
                    node: link.node.clone(),
                    port: port.name.to_string(),
                    position,
                    kind: port.kind,
                    tag: port.tag,
                    description: port.documentation.to_string(),
                    up_to_date: output.is_some(),
                    run: String::new(),
                    files,
                });
            }
        }
        Ok(records)
    }

    /// Returns the name and the hash of each file.
    fn export_output(
        &mut self,
        node: &str,
        position: usize,
        port: &Port,
        output: &Output,
    ) -> Result<IndexMap<String, Digest>> {
        let origin = Origin {
            pipeline: self.pipeline.clone(),
            node: node.into(),
            port: port.name.to_string(),
            value: Origin::value_of(output.digest),
        };
        let stem = if position == 0 { node.to_string() } else { format!("{node}.{}", port.name) };
        let mut files = OutputFiles { origin, stem, hashes: IndexMap::new() };
        for (choices, value) in &output.values {
            let mut labels = Vec::new();
            if output.values.len() > 1 {
                labels = choices.iter().map(|choice| plain(&choice.value)).collect();
            }
            match value {
                ValueRef::Table(stack) => match port.tag {
                    Some(Tag::Figure) => self.export_figures(&mut files, stack)?,
                    Some(Tag::Gallery) => self.export_gallery(&mut files, stack)?,
                    Some(Tag::Files) => self.export_files(&mut files, stack, &labels)?,
                    tag => self.export_table(&mut files, stack, &labels, tag)?,
                },
                ValueRef::Other(object) => {
                    let store = self.store;
                    let name = format!("{}.{}.parquet", self.free_stem(&files.stem, &labels), port.kind);
                    self.put(&mut files, &name, |file| Ok(file.write_all(&store.bytes(object)?)?))?;
                }
            }
        }
        Ok(files.hashes)
    }

    fn export_figures(&mut self, files: &mut OutputFiles, stack: &Stack) -> Result<()> {
        let pictures = figures(stack, self.store)?;
        for picture in &pictures {
            let labels: &[String] = if pictures.len() > 1 { &picture.choices } else { &[] };
            let stem = self.free_stem(&files.stem, labels);
            self.put_bytes(files, &format!("{stem}.{SVG}"), picture.svg.as_bytes())?;
            for (extension, bytes) in &picture.files {
                self.put_bytes(files, &format!("{stem}.{extension}"), bytes)?;
            }
        }
        Ok(())
    }

    fn export_gallery(&mut self, files: &mut OutputFiles, stack: &Stack) -> Result<()> {
        for part in pictures::gallery(stack, self.store, Size::Full) {
            for photo in part? {
                let stem = self.free_stem(&files.stem, &[photo.stem().into()]);
                self.put_bytes(files, &format!("{stem}.jpg"), &photo.jpeg)?;
            }
        }
        Ok(())
    }

    fn export_files(&mut self, files: &mut OutputFiles, stack: &Stack, labels: &[String]) -> Result<()> {
        for part in stack.read(self.store) {
            let mut unnamed_stem = None;
            let part = part?;
            let Some(contents) = part.array("content")?.as_binary_opt::<i64>() else {
                bail!("`content` holds no bytes")
            };
            for (name, content) in part.texts("name")?.into_iter().zip(contents) {
                let (Some(name), Some(content)) = (name, content) else { continue };
                let Some((name, extension)) = name.rsplit_once('.') else {
                    bail!("the file `{name}` has no extension")
                };
                // The files that have only an extension are forms of one thing, and share the output's name.
                let stem = if name.is_empty() {
                    unnamed_stem.get_or_insert_with(|| self.free_stem(&files.stem, labels)).clone()
                } else {
                    self.free_stem(&files.stem, &[labels, &[name.into()]].concat())
                };
                let extension: String = extension.chars().map(allowed_in_file_name).collect();
                self.put_bytes(files, &format!("{stem}.{extension}"), content)?;
            }
        }
        Ok(())
    }

    fn export_table(
        &mut self,
        files: &mut OutputFiles,
        stack: &Stack,
        labels: &[String],
        tag: Option<Tag>,
    ) -> Result<()> {
        let store = self.store;
        let read = || stack.read(store);
        let stem = self.free_stem(&files.stem, labels);
        self.put(files, &format!("{stem}.csv"), |file| text::write_csv(&read, file))?;
        if tag == Some(Tag::Plotted) {
            return Ok(());
        }
        self.put(files, &format!("{stem}.parquet"), |file| {
            codec::write(read().into(), codec::Aim::Size, file)?;
            Ok(())
        })?;
        if workbook::fits(stack.rows(), stack.schema.fields().len()) {
            self.put(files, &format!("{stem}.xlsx"), |file| workbook::write(&read, file))?;
        }
        Ok(())
    }

    /// Joins a stem and the labels that tell an output's values apart, and adds a number if that is taken.
    fn free_stem(&mut self, stem: &str, labels: &[String]) -> String {
        let mut labelled = stem.to_string();
        for label in labels {
            labelled.push('.');
            labelled.extend(label.chars().take(LONGEST_CHOICE).map(allowed_in_file_name));
        }
        let mut candidate = labelled.clone();
        let mut number = 1;
        while !self.used_stems.insert(candidate.to_lowercase()) {
            number += 1;
            candidate = format!("{labelled}.{number}");
        }
        candidate
    }

    fn put(
        &mut self,
        files: &mut OutputFiles,
        name: &str,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        let (final_name, hash) = self.folder.put(name, files.origin.clone(), write)?;
        files.hashes.insert(final_name, hash);
        Ok(())
    }

    fn put_bytes(&mut self, files: &mut OutputFiles, name: &str, bytes: &[u8]) -> Result<()> {
        self.put(files, name, |file| Ok(file.write_all(bytes)?))
    }
}

/// An operator says that an output does not apply with a table that has no columns.
fn does_not_apply(output: &Output) -> bool {
    output.values.iter().all(|(_, value)| match value {
        ValueRef::Table(stack) => stack.schema.fields().len() == stack.choice_columns && stack.rows() == 0,
        ValueRef::Other(_) => false,
    })
}

fn allowed_in_file_name(character: char) -> char {
    if character.is_alphanumeric() || "-.".contains(character) { character } else { '_' }
}
