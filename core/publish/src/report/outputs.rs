//! The part of the report that shows each output, by its kind and its tag.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{Markup, html};
use pozzolan_run::LastOutputs;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Column, Kind, Result, Tag, Value};
use pozzolan_store::{Output, Store, ValueRef, choice};

use super::markup::{out_of_date, prose};
use super::table;
use crate::export;
use crate::grid::Grid;
use crate::record::{FEW_DESIGNS, ResultRecord, RunRecord};

/// Of a node's first output, and of its further ones.
const MOST_ROWS: [usize; 2] = [1000, 100];
const MOST_PICTURES: usize = 12;

/// One for each node that has results.
#[derive(Default)]
pub struct Articles {
    /// The designs, or else the first output if that is a plain table.
    pub lead: Vec<Markup>,
    pub figures: Vec<Markup>,
    pub others: Vec<Markup>,
}

struct Writer<'a> {
    record: &'a RunRecord,
    published: Option<&'a LastOutputs>,
    store: &'a Store,
    /// For each table.
    bytes: usize,
}

impl Articles {
    pub fn of(record: &RunRecord, published: Option<&LastOutputs>, store: &Store) -> Result<Self> {
        let is_table = |own: &&ResultRecord| {
            own.kind == Kind::Table && !matches!(own.tag, Some(Tag::Figure | Tag::Gallery | Tag::Plotted))
        };
        let writer = Writer {
            record,
            published,
            store,
            bytes: table::MOST_BYTES / record.results.iter().filter(is_table).count().max(4),
        };
        let has_designs = record.results.iter().any(|result| result.tag == Some(Tag::Front));
        let mut articles = Self::default();
        for (i, results) in record.results.chunk_by(|a, b| a.node == b.node).enumerate() {
            match results[0].tag {
                Some(Tag::Figure) => {
                    articles.figures.push(writer.figure(results, articles.figures.len() + 1)?)
                }
                Some(Tag::Gallery) => {
                    articles.figures.push(writer.gallery(&results[0], articles.figures.len() + 1)?)
                }
                Some(Tag::Front) => articles.lead.push(writer.article(results)?),
                None if i == 0 && !has_designs && results[0].kind == Kind::Table => {
                    articles.lead.push(writer.article(results)?)
                }
                _ => articles.others.push(writer.article(results)?),
            }
        }
        Ok(articles)
    }
}

impl Writer<'_> {
    /// What `show` makes of a result's value. An earlier run's may have left the cache, while its files are there.
    fn shown(&self, result: &ResultRecord, show: impl Fn(&Output) -> Result<Markup>) -> Result<Markup> {
        let output = self.published.and_then(|published| published.get(&result.node)?.get(result.position));
        match output.filter(|_| !result.files.is_empty()).map(show) {
            Some(body) if result.up_to_date => body,
            body => Ok(body.and_then(Result::ok).unwrap_or_default()),
        }
    }

    fn notices(&self, name: &str) -> Markup {
        let nodes = self.record.nodes.iter().filter(|node| node.report.node == name);
        let earlier = self.record.earlier.iter().filter(|node| node.node == name);
        let notices =
            nodes.flat_map(|node| &node.report.notices).chain(earlier.flat_map(|node| &node.notices));
        html! { @for notice in notices { p.notice { (prose(&notice.text)) } } }
    }

    fn figure(&self, results: &[ResultRecord], number: usize) -> Result<Markup> {
        let pictures = self.shown(&results[0], |output| {
            let mut pictures = Vec::new();
            for (_, value_ref) in &output.values {
                let ValueRef::Table(stack) = value_ref else { continue };
                pictures.extend(export::figures(stack, self.store)?);
            }
            Ok(html! {
                @for export::Picture { choices, svg, caption, .. } in &pictures {
                    figure {
                        // As an image, an SVG can run no script and cannot clash with another's ids.
                        div.scroll { img src={ "data:image/svg+xml;base64," (STANDARD.encode(svg)) } alt=(caption); }
                        figcaption { strong { "Figure " (number) ". " } (caption) @if !choices.is_empty() { " For " (choices.join(", ")) "." } }
                    }
                }
            })
        })?;
        Ok(html! {
            article.figure {
                (pictures)
                p.quiet { (results[0].node) " " (staleness(&results[0])) " " @for result in results { (files(result)) } }
                (self.notices(&results[0].node))
            }
        })
    }

    /// Pictures from all over the table, each of which leads to its file.
    fn gallery(&self, result: &ResultRecord, number: usize) -> Result<Markup> {
        let (count, mut pictures) = (result.files.len(), Vec::new());
        let stride = count.div_ceil(MOST_PICTURES).max(1);
        let output = self.published.and_then(|published| published.get(&result.node)?.get(result.position));
        for (_, value_ref) in output.iter().flat_map(|output| &output.values) {
            let ValueRef::Table(stack) = value_ref else { continue };
            pictures.extend(
                export::gallery(stack, self.store, "thumbnail")
                    .flatten()
                    .zip(result.files.keys())
                    .step_by(stride),
            );
        }
        Ok(html! {
            article.figure {
                div.gallery { @for ((caption, bytes), file) in &pictures {
                    figure {
                        a href={ "./" (file) } { img src={ "data:image/jpeg;base64," (STANDARD.encode(bytes)) } alt=(caption); }
                        figcaption.quiet { (caption) }
                    }
                } }
                p { strong { "Figure " (number) ". " } (prose(&result.description)) }
                p.quiet { (result.node) " " (staleness(result)) " " (pictures.len()) " of " (count) ", which are in the results folder." }
                (self.notices(&result.node))
            }
        })
    }

    fn article(&self, results: &[ResultRecord]) -> Result<Markup> {
        let name = &results[0].node;
        let body = |(i, result): (usize, &ResultRecord)| {
            let body = self.shown(result, |output| self.value(output, result.tag, MOST_ROWS[i.min(1)]))?;
            Ok(html! { p.quiet { (prose(&result.description)) " " (files(result)) } (body) })
        };
        let bodies = results.iter().enumerate().map(body).collect::<Result<Vec<_>>>()?;
        Ok(html! {
            article {
                h3 {
                    (name) " "
                    @for node in self.record.nodes.iter().filter(|node| node.report.node == *name) { span.quiet { (node.basis.operator) } " " }
                    (staleness(&results[0]))
                }
                (bodies[0])
                (self.notices(name))
                @for (result, body) in results.iter().zip(&bodies).skip(1) {
                    details { summary { (name) "." (result.port) } (body) }
                }
            }
        })
    }

    fn value(&self, output: &Output, tag: Option<Tag>, rows: usize) -> Result<Markup> {
        let (mut shown, bytes) = (Vec::new(), self.bytes / output.values.len().max(1));
        for (choices, value_ref) in &output.values {
            shown.push(html! { @if !choices.is_empty() { p.quiet { "For " (choice::describe(choices)) } } });
            shown.push(match value_ref {
                ValueRef::Table(stack) => {
                    let columns = stack.schema.fields().len().max(1);
                    let grid = Grid::of(
                        stack.read(self.store),
                        (bytes / table::CELL_BYTES / columns).clamp(1, rows),
                    )?;
                    if stack.rows() == 1 && columns > 6 {
                        table::card(&grid)
                    } else if tag == Some(Tag::Front)
                        && (2..=FEW_DESIGNS).contains(&stack.rows())
                        && columns > 12
                    {
                        table::columns(&grid)
                    } else {
                        table::rows(&grid, stack.rows(), bytes)
                    }
                }
                ValueRef::Other(stored) => facts(&self.store.read(stored)?),
            });
        }
        Ok(html! { @for markup in shown { (markup) } })
    }
}

fn staleness(result: &ResultRecord) -> Markup {
    html! {
        @if !result.up_to_date {
            @if result.files.is_empty() { span.stale { "no result" } } @else { (out_of_date(&result.run)) }
        }
    }
}

fn files(result: &ResultRecord) -> Markup {
    html! { span.screen { @for name in result.files.keys() { a href={ "./" (name) } { (name) } " " } } }
}

pub fn facts<T>(value: &Value<T>) -> Markup {
    let list = |columns: &[Column]| columns.iter().map(Column::heading).collect::<Vec<_>>().join(", ");
    html! {
        dl {
            @match value {
                Value::Model(model) => {
                    @let signature = &model.signature;
                    dt { "Predicts" } dd { (list(&signature.outputs)) }
                    dt { "From" } dd { (list(&signature.inputs)) }
                    @if !signature.features.is_empty() { dt { "Features" } dd { (list(&signature.features)) } }
                }
                Value::Learner(recipe) | Value::Optimizer(recipe) => {
                    dt { "Operator" } dd { (recipe.operator) }
                    @for (name, value) in &recipe.settings { dt { (name) } dd { (plain(value)) } }
                }
                Value::Table(_) => {}
            }
        }
    }
}
