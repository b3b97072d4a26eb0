//! `chart.panels` puts finished figures together as the lettered panels of one.
//!
//! It works on their SVG, and never scales one, so that all text keeps its size.

use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

use crate::drawing::WIDE;
use crate::figure::theme::{HEADING, MARGIN, POINTS_PER_MM};
use crate::figure::{Canvas, LETTER_TAG, Point, Rect, panel_letter};
use crate::{files, page};

/// Widths are written with few digits, so a row may seem too long by so many points.
const ROUNDING: f64 = 0.1;

/// Puts figures side by side and under each other as one, and letters all their panels in order.
///
/// Each keeps its size, and a row takes as many as fit. So two of 90 mm stand side by side in the usual 180
/// mm. Their tops line up. Their axes do so only if their legends, headings and footnotes take the same room.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Panels {
    /// The greatest width, in millimetres unless it has a unit.
    #[schemars(range(min = 40, max = 1000), extend("unit" = "mm"))]
    width: f64,
    /// Whether the panels are lettered (a), (b) and so on.
    lettered: bool,
    /// The resolution of the PNG, in dots per inch.
    #[schemars(range(min = 30, max = 1200))]
    dpi: u32,
}

impl Default for Panels {
    fn default() -> Self {
        Self { width: WIDE, lettered: true, dpi: page::print_resolution() }
    }
}

/// One of the figures. Its size is in points.
struct Inset {
    elements: String,
    caption: String,
    width: f64,
    height: f64,
}

impl Inset {
    fn of(svg: &str, caption: String) -> Option<Self> {
        let (opening, elements) = svg.split_once("</title>")?;
        let (size, _) = opening.split_once(r#"viewBox="0 0 "#)?.1.split_once('"')?;
        let (width, height) = size.split_once(' ')?;
        let elements = elements.trim_end().strip_suffix("</svg>")?.into();
        Some(Self { elements, caption, width: width.parse().ok()?, height: height.parse().ok()? })
    }

    /// Gives its panels the letters from that one on, and counts them.
    fn letter_from(&mut self, first: usize) -> usize {
        let mut pieces = self.elements.split(LETTER_TAG);
        let mut lettered = pieces.next().unwrap_or_default().to_string();
        let mut count = 0;
        for piece in pieces {
            let after_letter = piece.split_once(')').map_or(piece, |(_, rest)| rest);
            lettered += &format!("{LETTER_TAG}{}{after_letter}", panel_letter(first + count));
            count += 1;
        }
        self.elements = lettered;
        count
    }
}

impl Operator for Panels {
    const NAME: &str = "chart.panels";
    const INPUTS: &[Port] = &[Port::table("figures", "The figures of other charts, in their order.").many()];
    const OUTPUTS: &[Port] = &[Port::table("figure", "The figure, sized for print.").tagged(Tag::Figure)];
    const EXAMPLE: &str = "uses: chart.panels\nin: { figures: [chart_line, chart_scatter] }";
    const EXAMPLE_RESULT: &str = "caption\n(a) RMSE against step. (b) strength against water_binder.";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        for (position, input) in plan.inputs("figures").to_vec().into_iter().enumerate() {
            if matches!(&input.shape, Shape::Table(layout) if layout.get("svg").is_none()) {
                let error =
                    Error::new(format!("`{}` is no figure", input.label)).help("connect a `chart.` node");
                plan.problem(Place::port("figures").join(position), error);
            }
        }
        Some(vec![files::layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mut insets = Vec::new();
        for figures in task.list::<Table>("figures")? {
            for (svg, caption) in figures.texts("svg")?.into_iter().zip(figures.texts("caption")?) {
                let inset = Inset::of(&svg.unwrap_or_default(), caption.unwrap_or_default());
                insets.push(inset.ok_or_else(|| Error::new("it takes only the figures of `chart.` nodes"))?);
            }
        }
        page::check_panel_count(insets.len())?;
        let (svg, caption) = self.join(insets)?;
        Ok(vec![files::table(svg, caption, self.dpi, task.host)?.into()])
    }
}

impl Panels {
    /// Returns the SVG and the caption of the whole.
    fn join(&self, mut insets: Vec<Inset>) -> Result<(String, String)> {
        let most_width = self.width * POINTS_PER_MM + ROUNDING;
        // A figure of one panel has no letter yet, and gets one in a strip above it.
        let needs_strip = |inset: &Inset| self.lettered && !inset.elements.contains(LETTER_TAG);
        let strip = if insets.iter().any(needs_strip) { MARGIN + HEADING.line_height() } else { 0.0 };
        let mut areas: Vec<Rect> = Vec::new();
        for (number, inset) in (1..).zip(&insets) {
            if inset.width > most_width {
                let width = (inset.width / POINTS_PER_MM).round();
                let error = Error::new(format!("figure {number} is {width} mm wide, and does not fit"));
                return Err(error.help("give it a smaller `width`, or raise this one").at(at!("width")));
            }
            let (left, top) = match areas.last() {
                Some(last) if last.right() + inset.width <= most_width => (last.right(), last.top),
                _ => (0.0, areas.iter().map(|area| area.bottom()).fold(0.0, f64::max) + strip),
            };
            areas.push(Rect { left, top, width: inset.width, height: inset.height });
        }

        let mut captions = Vec::new();
        let mut new_letters = Vec::new();
        let mut letters_used = 0;
        for (inset, area) in insets.iter_mut().zip(&areas) {
            let first = panel_letter(letters_used);
            let count = if self.lettered { inset.letter_from(letters_used) } else { 0 };
            letters_used += count.max(1);
            captions.push(match count {
                _ if !self.lettered => inset.caption.clone(),
                0 | 1 => format!("{first} {}", inset.caption),
                _ => format!("{first} to {} {}", panel_letter(letters_used - 1), inset.caption),
            });
            if self.lettered && count == 0 {
                new_letters
                    .push((first, Point { x: area.left + MARGIN, y: area.top - HEADING.line_height() }));
            }
        }

        let caption = captions.join(" ");
        let extent = |edge: fn(&Rect) -> f64| areas.iter().map(edge).fold(0.0, f64::max);
        let mut canvas = Canvas::new(extent(|area| area.right()), extent(|area| area.bottom()), &caption);
        let mut new_letters = new_letters.into_iter().peekable();
        for (inset, area) in insets.iter().zip(&areas) {
            // The letters stand in the SVG in their order, so that this figure can be put into another.
            if let Some((letter, at)) = new_letters.next_if(|_| needs_strip(inset)) {
                canvas.lettered_text(&HEADING.line(&letter), at);
            }
            canvas.inset(&inset.elements, *area);
        }
        Ok((canvas.finish(), caption))
    }
}
