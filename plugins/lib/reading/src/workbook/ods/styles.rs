//! Gathers the styles of an ods workbook.
//!
//! A cell's style may inherit from a parent, and names a data style for its number format. A data style is a
//! list of elements, where Excel has a code.

use std::collections::HashMap;

use quick_xml::events::BytesStart;

use crate::workbook::details::CellStyle;
use crate::workbook::number_format::NumberFormat;
use crate::workbook::xml::{Step, attribute};

/// No more ancestors of a style are asked, so that a circle of them in a damaged file has an end.
const MOST_ANCESTORS: usize = 16;

#[derive(Default)]
pub struct Styles {
    cell_styles: HashMap<String, DeclaredStyle>,
    data_styles: HashMap<String, DataStyle>,
    /// The names of the styles whose elements are being read.
    open_cell_style: Option<String>,
    open_data_style: Option<String>,
    is_in_literal: bool,
}

/// What a cell's style does not declare, it inherits.
struct DeclaredStyle {
    parent: Option<String>,
    data_style: Option<String>,
    is_struck_out: Option<bool>,
}

#[derive(Default)]
struct DataStyle {
    /// The text before the number and after it.
    prefix: String,
    suffix: String,
    has_number: bool,
    /// How often the number is divided by 1000 to be shown.
    thousands: u8,
    /// A format with several sections is a style for negative numbers that refers to this one for the others.
    for_positive_numbers: Option<String>,
    depends_on_size: bool,
}

impl Styles {
    pub fn take(&mut self, step: &Step) {
        match *step {
            Step::Start("style", style) => self.start_cell_style(style),
            Step::End("style") => self.open_cell_style = None,
            Step::Start("text-properties", properties) => {
                if let Some(style) =
                    self.open_cell_style.as_ref().and_then(|name| self.cell_styles.get_mut(name))
                {
                    style.is_struck_out =
                        attribute(properties, "text-line-through-style").map(|line| line != "none");
                }
            }
            Step::Start("number-style" | "currency-style" | "text-style", style) => {
                let name = owned_attribute(style, "name").unwrap_or_default();
                self.data_styles.insert(name.clone(), DataStyle::default());
                self.open_data_style = Some(name);
            }
            Step::End("number-style" | "currency-style" | "text-style") => self.open_data_style = None,
            _ => self.add_to_data_style(step),
        }
    }

    fn start_cell_style(&mut self, style: &BytesStart) {
        if attribute(style, "family").as_deref() != Some("table-cell") {
            return;
        }
        let name = owned_attribute(style, "name").unwrap_or_default();
        let parent = owned_attribute(style, "parent-style-name");
        let data_style = owned_attribute(style, "data-style-name");
        self.cell_styles.insert(name.clone(), DeclaredStyle { parent, data_style, is_struck_out: None });
        self.open_cell_style = Some(name);
    }

    fn add_to_data_style(&mut self, step: &Step) {
        let Some(style) = self.open_data_style.as_ref().and_then(|name| self.data_styles.get_mut(name))
        else {
            return;
        };
        match *step {
            Step::Start("number" | "scientific-number" | "fraction", number) => {
                style.has_number = true;
                let factor =
                    attribute(number, "display-factor").and_then(|factor| factor.parse::<u64>().ok());
                style.thousands = factor.and_then(|factor| factor.checked_ilog(1000)).unwrap_or(0) as u8;
            }
            Step::Start("text" | "currency-symbol", _) => self.is_in_literal = true,
            Step::End("text" | "currency-symbol") => self.is_in_literal = false,
            Step::Text(text) if self.is_in_literal && style.has_number => style.suffix.push_str(text),
            Step::Text(text) if self.is_in_literal => style.prefix.push_str(text),
            Step::Start("map", map) => {
                let condition = attribute(map, "condition").unwrap_or_default().replace("&gt;", ">");
                match condition.as_str() {
                    "value()>0" | "value()>=0" => {
                        style.for_positive_numbers = owned_attribute(map, "apply-style-name")
                    }
                    "value()&lt;0" | "value()=0" => {}
                    _ => style.depends_on_size = true,
                }
            }
            _ => {}
        }
    }

    /// What the cell style of that name means, with all that it inherits.
    pub fn resolve(&self, name: &str) -> CellStyle {
        let parent_of = |style: &&DeclaredStyle| self.cell_styles.get(style.parent.as_ref()?);
        let lineage = || std::iter::successors(self.cell_styles.get(name), parent_of).take(MOST_ANCESTORS);
        let data_style = lineage().find_map(|style| style.data_style.as_ref());
        CellStyle {
            format: data_style.and_then(|name| self.number_format(name)).unwrap_or_default(),
            is_struck_out: lineage().find_map(|style| style.is_struck_out).unwrap_or(false),
        }
    }

    fn number_format(&self, name: &str) -> Option<NumberFormat> {
        let mut style = self.data_styles.get(name).filter(|style| !style.depends_on_size)?;
        if let Some(name) = &style.for_positive_numbers {
            style = self.data_styles.get(name)?;
        }
        Some(NumberFormat::quantity(&style.prefix, style.thousands, &style.suffix))
    }
}

fn owned_attribute(element: &BytesStart, name: &str) -> Option<String> {
    attribute(element, name).map(String::from)
}
