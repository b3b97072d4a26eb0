//! Writes a study's outputs as the files that users take away.

use std::collections::HashSet;
use std::io::Write;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use indexmap::IndexMap;
use pozzolan_pipeline::Checked;
use pozzolan_run::NodeOutputs;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Port, Result, Table, Tag};
use pozzolan_store::results_list::Origin;
use pozzolan_store::{Digest, Output, Stack, Store, ValueRef, codec};

use crate::folder::Folder;
use crate::record::ResultRecord;
use crate::{text, workbook};

pub(crate) struct Exporter<'a, 'f> {
    pub store: &'a Store,
    pub folder: &'a mut Folder<'f>,
    /// The pipeline's file name, if these are its own `outputs`.
    pub pipeline: Option<String>,
    /// The stems of the files so far, in lower case.
    pub stems: HashSet<String>,
}

/// One row of a table that is tagged as a figure.
pub struct Picture {
    /// What sets it apart from the others.
    pub choices: Vec<String>,
    pub svg: String,
    pub caption: String,
    /// The same in other formats, each with its extension.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

pub fn figures(stack: &Stack, store: &Store) -> Result<Vec<Picture>> {
    let table = stack.read(store).whole()?;
    let choices = (0..stack.choice_columns).map(|i| table.texts_at(i)).collect::<Result<Vec<_>>>()?;
    let captions = table.texts("caption").unwrap_or_default();
    let picture = |(row, svg): (usize, Option<String>)| {
        let file = |format| {
            let cells = table.array(format).ok()?.as_binary_opt::<i32>()?;
            cells.is_valid(row).then(|| (format, cells.value(row).to_vec()))
        };
        Some(Picture {
            choices: choices.iter().filter_map(|c| c[row].clone()).collect(),
            svg: svg?,
            caption: captions.get(row).cloned().flatten().unwrap_or_default(),
            files: ["png", "pdf"].into_iter().filter_map(file).collect(),
        })
    };
    Ok(table.texts("svg")?.into_iter().enumerate().filter_map(picture).collect())
}

/// Each row of a table that is tagged as a gallery: its caption, and the bytes in one of its columns.
pub fn gallery(
    stack: &Stack,
    store: &Store,
    column: &'static str,
) -> impl Iterator<Item = Result<(String, Vec<u8>)>> {
    let rows = move |table: Table| {
        let files = table.array(column)?.as_binary_opt::<i64>().into_iter().flatten();
        let row = |(caption, file): (Option<String>, Option<&[u8]>)| {
            Some((caption.unwrap_or_default(), file?.to_vec()))
        };
        Ok(table.texts("caption")?.into_iter().zip(files).filter_map(row).collect::<Vec<_>>())
    };
    stack.read(store).flat_map(move |table| {
        table.and_then(rows).map_or_else(|error| vec![Err(error)], |rows| rows.into_iter().map(Ok).collect())
    })
}

/// Whether an output does not apply, which its operator says with a table of no columns.
fn is_void(output: &Output) -> bool {
    let is_bare = |stack: &Stack| stack.schema.fields().len() == stack.choice_columns && stack.rows() == 0;
    output.values.iter().all(|(_, value_ref)| matches!(value_ref, ValueRef::Table(stack) if is_bare(stack)))
}

impl Exporter<'_, '_> {
    pub fn export(&mut self, checked: &Checked, finished: &NodeOutputs) -> Result<Vec<ResultRecord>> {
        let mut records: Vec<ResultRecord> = Vec::new();
        for link in &checked.outputs {
            let ports = checked.graph.nodes[&link.node].outputs().iter().enumerate();
            for (position, port) in ports.filter(|(i, _)| link.port.is_none_or(|wanted| wanted == *i)) {
                if records.iter().any(|record| record.node == link.node && record.position == position) {
                    continue;
                }
                let output = finished.get(&link.node).map(|outputs| &outputs[position]);
                if position > 0 && link.port.is_none() && output.is_some_and(is_void) {
                    continue;
                }
                let stem =
                    if position == 0 { link.node.clone() } else { format!("{}.{}", link.node, port.name) };
                let files = match output {
                    Some(output) => self.output(&link.node, &stem, port, output)?,
                    None => self.folder.earlier(&link.node, &port.name).into_iter().collect(),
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

    /// `stem`, followed by the choices where there are several values, in characters that any system allows.
    fn stem(&mut self, stem: &str, choices: Vec<String>, several: bool) -> String {
        let safe = |text: &String| {
            text.chars()
                .take(40)
                .map(|c| if c.is_alphanumeric() || "-.".contains(c) { c } else { '_' })
                .collect()
        };
        let choices: Vec<String> = choices.iter().filter(|_| several).map(safe).collect();
        let plain = [vec![stem.to_string()], choices].concat().join(".");
        let numbered = (1..).map(|n| if n == 1 { plain.clone() } else { format!("{plain}.{n}") });
        numbered.into_iter().find(|stem| self.stems.insert(stem.to_lowercase())).unwrap_or_default()
    }

    fn output(
        &mut self,
        node: &str,
        stem: &str,
        port: &Port,
        output: &Output,
    ) -> Result<IndexMap<String, Digest>> {
        let (store, mut files) = (self.store, IndexMap::new());
        let value = Origin::value_of(output.digest);
        let origin =
            Origin { pipeline: self.pipeline.clone(), node: node.into(), port: port.name.to_string(), value };
        let mut put =
            |folder: &mut Folder, name: String, write: &dyn Fn(&mut (dyn Write + Send)) -> Result<()>| {
                folder.put(&name, origin.clone(), write).map(|(name, digest)| _ = files.insert(name, digest))
            };
        for (choices, value_ref) in &output.values {
            let named = choices.iter().map(|choice| plain(&choice.value)).collect();
            match value_ref {
                ValueRef::Table(stack) if port.tag == Some(Tag::Figure) => {
                    let figures = figures(stack, store)?;
                    let several = figures.len() > 1;
                    for Picture { choices, svg, files, .. } in figures {
                        let stem = self.stem(stem, choices, several);
                        for (format, bytes) in [("svg", svg.into_bytes())].into_iter().chain(files) {
                            put(
                                self.folder,
                                format!("{stem}.{format}"),
                                &|file| Ok(file.write_all(&bytes)?),
                            )?;
                        }
                    }
                }
                ValueRef::Table(stack) if port.tag == Some(Tag::Gallery) => {
                    for row in gallery(stack, store, "picture") {
                        let (caption, bytes) = row?;
                        let name = caption.split(':').next().unwrap_or_default();
                        let stem = self.stem(
                            stem,
                            vec![name.rsplit_once('.').map_or(name, |own| own.0).into()],
                            true,
                        );
                        put(self.folder, format!("{stem}.jpg"), &|file| Ok(file.write_all(&bytes)?))?;
                    }
                }
                ValueRef::Table(stack) => {
                    let stem = self.stem(stem, named, output.values.len() > 1);
                    put(self.folder, format!("{stem}.csv"), &|file| {
                        text::write_csv(&|| stack.read(store), file)
                    })?;
                    if port.tag == Some(Tag::Plotted) {
                        continue;
                    }
                    put(self.folder, format!("{stem}.parquet"), &|file| {
                        codec::write(stack.read(store).into(), codec::Aim::Size, file).map(drop)
                    })?;
                    if workbook::fits(stack.rows(), stack.schema.fields().len()) {
                        put(self.folder, format!("{stem}.xlsx"), &|file| {
                            workbook::write(&|| stack.read(store), file)
                        })?;
                    }
                }
                ValueRef::Other(stored) => {
                    let name =
                        format!("{}.{}.parquet", self.stem(stem, named, output.values.len() > 1), port.kind);
                    put(self.folder, name, &|file| Ok(file.write_all(&store.bytes(stored)?)?))?;
                }
            }
        }
        Ok(files)
    }
}
