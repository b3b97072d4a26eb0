//! Writes the part of the report that shows each output. It goes by the output's kind and tag alone.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{Markup, html};
use pozzolan_run::LastOutputs;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Column, Kind, Result, Tag, Value};
use pozzolan_store::{Output, Stack, Store, ValueRef, choice};

use super::markup::{out_of_date, prose};
use super::table;
use crate::grid::Grid;
use crate::pictures::{self, Photo, Picture, Size};
use crate::record::{FEW_DESIGNS, ResultRecord, RunRecord};

// The report shows this much of a result. Its files have all of it.
const MOST_ROWS_OF_FIRST_OUTPUT: usize = 1000;
const MOST_ROWS_OF_FURTHER_OUTPUTS: usize = 100;
const MOST_PHOTOS: usize = 12;
/// The space for tables is split into at least this many shares, so that a lone table does not take it all.
const FEWEST_SHARES: usize = 4;
// With more columns than these, a single row is shown as cards, and a few designs are shown side by side.
// Both numbers were chosen by trial. With larger ones, the reader must scroll sideways more often.
const MOST_COLUMNS_OF_ONE_ROW: usize = 6;
const MOST_COLUMNS_OF_DESIGNS: usize = 12;

/// There is an article for each node that has results. They are grouped by their section of the report.
#[derive(Default)]
pub struct Articles {
    /// These go with the answer. They are the designs, or else the first output if that is a plain table.
    pub lead: Vec<Markup>,
    pub figures: Vec<Markup>,
    pub others: Vec<Markup>,
}

impl Articles {
    pub fn of(record: &RunRecord, published: Option<&LastOutputs>, store: &Store) -> Result<Self> {
        let tables = record.results.iter().filter(|result| counts_as_table(result)).count();
        let bytes_per_table = table::MOST_BYTES / tables.max(FEWEST_SHARES);
        let writer = ArticleWriter { record, published, store, bytes_per_table };
        let has_designs = record.results.iter().any(|result| result.tag == Some(Tag::Front));
        let mut articles = Self::default();
        for (i, results) in record.results.chunk_by(|result, next| result.node == next.node).enumerate() {
            let first = &results[0];
            let figure_number = articles.figures.len() + 1;
            let is_leading_table = i == 0 && !has_designs && first.kind == Kind::Table;
            match first.tag {
                Some(Tag::Figure) => articles.figures.push(writer.figure(results, figure_number)?),
                Some(Tag::Gallery) => articles.figures.push(writer.gallery(first, figure_number)),
                Some(Tag::Front) => articles.lead.push(writer.article(results)?),
                None if is_leading_table => articles.lead.push(writer.article(results)?),
                _ => articles.others.push(writer.article(results)?),
            }
        }
        Ok(articles)
    }
}

fn counts_as_table(result: &ResultRecord) -> bool {
    result.kind == Kind::Table && !matches!(result.tag, Some(Tag::Figure | Tag::Gallery | Tag::Plotted))
}

struct ArticleWriter<'a> {
    record: &'a RunRecord,
    published: Option<&'a LastOutputs>,
    store: &'a Store,
    bytes_per_table: usize,
}

impl ArticleWriter<'_> {
    fn output_of(&self, result: &ResultRecord) -> Option<&Output> {
        self.published?.get(&result.node)?.get(result.position)
    }

    /// Gives what `show` makes of a result's value, if it has one.
    fn shown(&self, result: &ResultRecord, show: impl Fn(&Output) -> Result<Markup>) -> Result<Markup> {
        let Some(output) = self.output_of(result) else { return Ok(html! {}) };
        if result.files.is_empty() {
            return Ok(html! {});
        }
        match show(output) {
            // An earlier run's value may have left the cache while its files are still there.
            Err(_) if !result.up_to_date => Ok(html! {}),
            shown => shown,
        }
    }

    fn notices(&self, name: &str) -> Markup {
        let nodes = self.record.nodes.iter().filter(|node| node.report.node == name);
        let earlier = self.record.earlier.iter().filter(|node| node.node == name);
        let notices =
            nodes.flat_map(|node| &node.report.notices).chain(earlier.flat_map(|node| &node.notices));
        html! { @for notice in notices { p.notice { (prose(&notice.text)) } } }
    }

    /// Shows the pictures of a node's first output, and links to the files of all its outputs.
    fn figure(&self, results: &[ResultRecord], number: usize) -> Result<Markup> {
        let first = &results[0];
        let pictures = self.shown(first, |output| self.pictures(output, number))?;
        Ok(html! {
            article.figure {
                (pictures)
                p.quiet { (first.node) " " (staleness(first)) " " @for result in results { (files(result)) } }
                (self.notices(&first.node))
            }
        })
    }

    fn pictures(&self, output: &Output, number: usize) -> Result<Markup> {
        let mut pictures = Vec::new();
        for stack in tables_of(output) {
            pictures.extend(pictures::figures(stack, self.store)?);
        }
        Ok(html! { @for picture in &pictures { (captioned_picture(picture, number)) } })
    }

    /// Shows photos from all over a gallery. Any that can no longer be read from the cache are left out.
    fn gallery(&self, result: &ResultRecord, number: usize) -> Markup {
        let count = result.files.len();
        let stride = count.div_ceil(MOST_PHOTOS).max(1);
        let mut thumbnails = Vec::new();
        for stack in self.output_of(result).into_iter().flat_map(tables_of) {
            let photos =
                pictures::gallery(stack, self.store, Size::Thumbnail).flat_map(Result::unwrap_or_default);
            for (photo, file) in photos.zip(result.files.keys()).step_by(stride) {
                thumbnails.push(linked_thumbnail(&photo, file));
            }
        }
        html! {
            article.figure {
                div.gallery { @for thumbnail in &thumbnails { (thumbnail) } }
                p { strong { "Figure " (number) ". " } (prose(&result.description)) }
                p.quiet {
                    (result.node) " " (staleness(result)) " "
                    (thumbnails.len()) " of " (count) ", which are in the results folder."
                }
                (self.notices(&result.node))
            }
        }
    }

    /// Shows a node's first output, and under it the others, folded away.
    fn article(&self, results: &[ResultRecord]) -> Result<Markup> {
        let first = &results[0];
        let first_body = self.body(first, MOST_ROWS_OF_FIRST_OUTPUT)?;
        Ok(html! {
            article {
                h3 {
                    (first.node) " "
                    @if let Some(node) = self.record.node(&first.node) {
                        span.quiet { (node.basis.operator) } " "
                    }
                    (staleness(first))
                }
                (first_body)
                (self.notices(&first.node))
                @for result in &results[1..] {
                    details {
                        summary { (result.node) "." (result.port) }
                        (self.body(result, MOST_ROWS_OF_FURTHER_OUTPUTS)?)
                    }
                }
            }
        })
    }

    fn body(&self, result: &ResultRecord, most_rows: usize) -> Result<Markup> {
        let values = self.shown(result, |output| self.values(output, result.tag, most_rows))?;
        Ok(html! { p.quiet { (prose(&result.description)) " " (files(result)) } (values) })
    }

    fn values(&self, output: &Output, tag: Option<Tag>, most_rows: usize) -> Result<Markup> {
        let bytes = self.bytes_per_table / output.values.len().max(1);
        Ok(html! {
            @for (choices, value) in &output.values {
                @if !choices.is_empty() { p.quiet { "For " (choice::describe(choices)) } }
                @match value {
                    ValueRef::Table(stack) => { (self.table(stack, tag, most_rows, bytes)?) }
                    ValueRef::Other(object) => { (facts(&self.store.read(object)?)) }
                }
            }
        })
    }

    fn table(&self, stack: &Stack, tag: Option<Tag>, most_rows: usize, bytes: usize) -> Result<Markup> {
        let columns = stack.schema.fields().len().max(1);
        let rows_that_fit = bytes / table::CELL_BYTES / columns;
        let grid = Grid::of(stack.read(self.store), rows_that_fit.clamp(1, most_rows))?;
        let is_few_designs = tag == Some(Tag::Front) && (2..=FEW_DESIGNS).contains(&stack.rows());
        Ok(if stack.rows() == 1 && columns > MOST_COLUMNS_OF_ONE_ROW {
            table::cards(&grid)
        } else if is_few_designs && columns > MOST_COLUMNS_OF_DESIGNS {
            table::turned(&grid)
        } else {
            table::rows(&grid, stack.rows(), bytes)
        })
    }
}

fn tables_of(output: &Output) -> impl Iterator<Item = &Stack> {
    output.values.iter().filter_map(|(_, value)| match value {
        ValueRef::Table(stack) => Some(stack.as_ref()),
        ValueRef::Other(_) => None,
    })
}

fn captioned_picture(Picture { choices, svg, caption, .. }: &Picture, number: usize) -> Markup {
    html! {
        figure {
            // As an image, an SVG can run no script and cannot clash with another's ids.
            div.scroll { img src={ "data:image/svg+xml;base64," (STANDARD.encode(svg)) } alt=(caption); }
            figcaption {
                strong { "Figure " (number) ". " }
                (caption)
                @if !choices.is_empty() { " For " (choices.join(", ")) "." }
            }
        }
    }
}

fn linked_thumbnail(Photo { caption, jpeg }: &Photo, file: &str) -> Markup {
    html! {
        figure {
            a href={ "./" (file) } {
                img src={ "data:image/jpeg;base64," (STANDARD.encode(jpeg)) } alt=(caption);
            }
            figcaption.quiet { (caption) }
        }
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

/// Says what a model takes and gives, or which operator and settings a learner or an optimizer has.
pub fn facts<T>(value: &Value<T>) -> Markup {
    let list = |columns: &[Column]| columns.iter().map(Column::heading).collect::<Vec<_>>().join(", ");
    html! {
        dl {
            @match value {
                Value::Model(model) => {
                    @let signature = &model.signature;
                    dt { "Predicts" } dd { (list(&signature.outputs)) }
                    dt { "From" } dd { (list(&signature.inputs)) }
                    @if !signature.features.is_empty() {
                        dt { "Features" } dd { (list(&signature.features)) }
                    }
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
