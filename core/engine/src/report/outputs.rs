//! The part of the report that shows each output, by its kind and its tag.

use base64::Engine;
use maud::{Markup, html};
use pozzolan_sdk::{Column, ColumnKind, Result, Tag, Value, names};

use super::prose;
use crate::check::fan;
use crate::memory::Published;
use crate::results::export;
use crate::results::record::{ResultRecord, RunRecord};
use crate::results::text::Grid;
use crate::schedule::tasks::Output;
use crate::store::Store;
use crate::worker::protocol::Held;

const MOST_ROWS: usize = 200;
const MOST_CELLS: usize = 10_000;
const LONGEST_CELL: usize = 200;

pub fn section(record: &RunRecord, published: Option<&Published>, store: &Store) -> Result<Markup> {
    let mut articles = Vec::new();
    for results in record.results.chunk_by(|a, b| a.node == b.node) {
        let name = &results[0].node;
        let node = record.nodes.iter().find(|node| node.report.node == *name);
        let mut bodies = Vec::new();
        for result in results {
            let output = published.and_then(|published| published.get(name)?.get(result.position));
            let body =
                match output.filter(|_| !result.files.is_empty()).map(|output| show(result, output, store)) {
                    Some(body) if result.up_to_date => body?,
                    // An earlier result may have left the cache. Its files are still there.
                    body => body.and_then(Result::ok).unwrap_or_default(),
                };
            bodies.push(html! {
                p.quiet { (prose(&result.description)) " " (files(result)) }
                (body)
            });
        }
        articles.push(html! {
            article {
                h3 {
                    (name) " "
                    @if let Some(node) = node { span.quiet { (node.basis.operator) } " " }
                    @if !results[0].up_to_date {
                        span.stale { @if results[0].files.is_empty() { "no result" } @else { "out of date: from " (time_of(&results[0].run)) } }
                    }
                }
                (bodies[0])
                @for notice in node.iter().flat_map(|node| &node.report.notices) { p.notice { (prose(&notice.text)) } }
                @for (result, body) in results.iter().zip(&bodies).skip(1) {
                    details { summary { (name) "." (result.port) } (body) }
                }
            }
        });
    }
    Ok(html! { section { h2 { "Results" } @for article in articles { (article) } } })
}

/// `2026-12-31 10:38 UTC`, from the id of a run.
fn time_of(run: &str) -> String {
    let [year, month, day, hour, minute] =
        [0..4, 4..6, 6..8, 9..11, 11..13].map(|part| run.get(part).unwrap_or_default());
    format!("{year}-{month}-{day} {hour}:{minute} UTC")
}

fn files(result: &ResultRecord) -> Markup {
    html! { @for name in result.files.keys() { a href={ "./" (name) } { (name) } " " } }
}

fn show(result: &ResultRecord, output: &Output, store: &Store) -> Result<Markup> {
    let mut shown = Vec::new();
    for (choices, held) in &output.values {
        shown.push(match held {
            Held::Table(stack) if result.tag == Some(Tag::Figure) => html! {
                @for (choices, svg) in export::figures(stack, store)? {
                    figure {
                        // As an image, an SVG can run no script and cannot clash with another's ids.
                        @let data = base64::engine::general_purpose::STANDARD.encode(svg);
                        img src={ "data:image/svg+xml;base64," (data) } alt={ "The figure " (result.node) };
                        @if !choices.is_empty() { figcaption { (choices.join(", ")) } }
                    }
                }
            },
            Held::Table(stack) => {
                let most = (MOST_CELLS / stack.schema.fields().len().max(1)).clamp(1, MOST_ROWS);
                let grid = Grid::of(stack.read(store), most)?;
                html! {
                    @if !choices.is_empty() { p.quiet { "For " (fan::describe(choices)) } }
                    (table(&grid))
                    @if stack.rows() > most { p.quiet { "The first " (most) " of " (names::count(stack.rows(), "row")) "." } }
                }
            }
            Held::Other(stored) => html! {
                dl {
                    @if !choices.is_empty() { dt { "For" } dd { (fan::describe(choices)) } }
                    (facts(&store.read(stored)?))
                }
            },
        });
    }
    Ok(html! { @for markup in shown { (markup) } })
}

fn facts<T>(value: &Value<T>) -> Markup {
    let list = |columns: &[Column]| columns.iter().map(Column::heading).collect::<Vec<_>>().join(", ");
    html! {
        @match value {
            Value::Model(model) => {
                @let signature = &model.signature;
                dt { "Predicts" } dd { (list(&signature.outputs)) }
                dt { "From" } dd { (list(&signature.inputs)) }
                @if !signature.features.is_empty() { dt { "Features" } dd { (list(&signature.features)) } }
            }
            Value::Learner(recipe) | Value::Optimizer(recipe) => {
                dt { "Operator" } dd { (recipe.operator) }
                @for (name, value) in &recipe.settings { dt { (name) } dd { (crate::stack::plain(value)) } }
            }
            Value::Table(_) => {}
        }
    }
}

fn table(grid: &Grid) -> Markup {
    let is_number = |column: &Column| column.kind == ColumnKind::Number;
    let shortened = |cell: &str| match cell.char_indices().nth(LONGEST_CELL) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.into(),
    };
    html! {
        div.scroll.rows tabindex="0" {
            table {
                thead { tr {
                    @for column in &grid.columns {
                        th.number[is_number(column)] {
                            @for word in column.name.split_inclusive('_') { (word) wbr; }
                            @if let Some(unit) = &column.unit { " " span.unit { (unit.to_string()) } }
                        }
                    }
                } }
                tbody {
                    @for row in &grid.rows {
                        tr { @for (column, cell) in grid.columns.iter().zip(row) { td.number[is_number(column)] { (shortened(cell)) } } }
                    }
                }
            }
        }
    }
}
