//! A curve that is fitted through a panel's points, with its bands.

use crate::figure::theme::HIGHER;
use pozzolan_sdk::statistics::{Line, PowerLaw};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::chart::prelude::*;

const STEPS: usize = 40;
const CURVE: Stroke = Stroke::solid(HIGHER, 0.9);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    /// No curve.
    None,
    /// `y = a + b x`, by least squares.
    Line,
    /// `y = a x^b`, as the line through the logarithms.
    Power,
}

// A doc comment here would become part of each chart's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trend {
    /// The curve that is fitted through the points.
    fit: Option<Fit>,
    /// The level of its confidence and prediction bands, which take the points as independent. 0 leaves them out.
    #[schemars(range(min = 0, max = 0.999))]
    #[schemars(extend("unit" = "1"))]
    bands: f64,
}

impl Default for Trend {
    fn default() -> Self {
        Self { fit: None, bands: 0.95 }
    }
}

impl Trend {
    /// Adds the curve to a panel and its legend, and its equation to the panel's caption. The points stand for so many
    /// `tests`, which are fewer where a validation was repeated.
    pub fn add(&self, default: Fit, points: &[Xy], tests: usize, panel: &mut Panel, legend: &mut Legend) {
        let (x, y): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
        let (fit, digits) = (self.fit.unwrap_or(default), |value: f64| number::significant(value, 3));
        let (mut line, equation) = match (fit, Line::through(&x, &y), PowerLaw::through(&x, &y)) {
            (Fit::Line, Some(line), _) => {
                let sign = if line.intercept < 0.0 { '−' } else { '+' };
                (line, format!("y = {} x {sign} {}", digits(line.slope), digits(line.intercept.abs())))
            }
            (Fit::Power, _, Some(law)) => (
                law.logarithms,
                format!(
                    "y = {} x{}",
                    digits(law.factor()),
                    number::raised(&number::fixed(law.exponent(), 3))
                ),
            ),
            (Fit::Power, ..) => return panel.say("no power law fits"),
            _ => return,
        };
        line.count = tests;
        let [to, from]: [fn(f64) -> f64; 2] =
            if fit == Fit::Power { [f64::ln, f64::exp] } else { [|x| x; 2] };
        let span = Span::of(x.iter().map(|&x| to(x)));
        let places =
            || (0..=STEPS).map(|i| span.low() + (span.high() - span.low()) * i as f64 / STEPS as f64);
        if let Some(spread) =
            StudentsT::new(0.0, 1.0, line.count as f64 - 2.0).ok().filter(|_| self.bands > 0.0)
        {
            let quantile = spread.inverse_cdf(0.5 + self.bands / 2.0);
            for (i, name, opacity) in [(0, "confidence", 0.35), (1, "prediction", 0.1)] {
                let ends = |x: f64| {
                    (
                        from(x),
                        from(line.at(x) - quantile * line.errors(x)[i]),
                        from(line.at(x) + quantile * line.errors(x)[i]),
                    )
                };
                panel.add_behind(
                    Mark::band(&places().map(ends).collect::<Vec<_>>(), HIGHER, opacity).clipped(),
                );
                legend.add(
                    format!("{} % {name} band", pozzolan_sdk::names::round(100.0 * self.bands)),
                    Swatch::Patch(HIGHER, opacity),
                );
            }
        }
        panel.add(Mark::Line(places().map(|x| (from(x), from(line.at(x)))).collect(), CURVE).clipped());
        legend.add(if fit == Fit::Power { "power law" } else { "fitted line" }, Swatch::Line(CURVE));
        panel.say(&equation);
    }
}
