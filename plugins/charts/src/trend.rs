//! A trend is a line or a power law that is fitted through a panel's points, with its confidence and
//! prediction bands.
//!
//! A power law is a line through the logarithms, so both are computed as lines, and the law is mapped back.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{Line, PowerLaw};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::figure::theme::HIGHER;
use crate::figure::{BandSection, Legend, Mark, Panel, Span, Stroke, Swatch, Xy, number};

/// The curve and its bands are drawn in so many straight pieces, which is enough to look smooth.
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
    /// The level of its confidence and prediction bands, which take the points as independent. 0 leaves them
    /// out.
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
    /// Adds the curve to a panel and the legend, and its equation to the panel's caption. The points stand
    /// for so many `tests`, which are fewer where a validation was repeated.
    pub fn add(&self, default: Fit, points: &[Xy], tests: usize, panel: &mut Panel, legend: &mut Legend) {
        let (x, y): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
        let fit = self.fit.unwrap_or(default);
        let curve = match fit {
            Fit::None => None,
            Fit::Line => Line::through(&x, &y).map(FittedCurve::straight),
            Fit::Power => PowerLaw::through(&x, &y).map(FittedCurve::power_law),
        };
        let Some(mut curve) = curve else {
            if fit == Fit::Power {
                panel.caption.push("no power law fits".into());
            }
            return;
        };
        curve.line.count = tests;
        let steps: Vec<f64> = Span::of(x.into_iter().map(curve.to_line)).steps(STEPS).collect();
        if self.bands > 0.0 {
            self.add_bands(&curve, &steps, panel, legend);
        }
        let places = steps.iter().map(|&x| ((curve.from_line)(x), (curve.from_line)(curve.line.at(x))));
        panel.add(Mark::Line(places.collect(), CURVE).clipped());
        legend.add(curve.name, Swatch::Line(CURVE));
        panel.caption.push(curve.equation);
    }

    fn add_bands(&self, curve: &FittedCurve, steps: &[f64], panel: &mut Panel, legend: &mut Legend) {
        // A line through two tests has no degrees of freedom left, and so no bands.
        let Ok(students_t) = StudentsT::new(0.0, 1.0, curve.line.count as f64 - 2.0) else { return };
        let t_value = students_t.inverse_cdf(0.5 + self.bands / 2.0);
        let level = names::round(100.0 * self.bands);
        for band in [Band::Confidence, Band::Prediction] {
            let sections: Vec<BandSection> = steps.iter().map(|&x| curve.section(band, x, t_value)).collect();
            let opacity = band.opacity();
            panel.add_behind(Mark::band(&sections, HIGHER, opacity).clipped());
            legend.add(&format!("{level} % {} band", band.name()), Swatch::Patch { color: HIGHER, opacity });
        }
    }
}

#[derive(Clone, Copy)]
enum Band {
    /// This shows where the true curve may lie.
    Confidence,
    /// This shows where one new point may lie.
    Prediction,
}

impl Band {
    fn name(self) -> &'static str {
        match self {
            Self::Confidence => "confidence",
            Self::Prediction => "prediction",
        }
    }

    /// The narrower band is the darker, so that it shows within the wider one.
    fn opacity(self) -> f64 {
        match self {
            Self::Confidence => 0.35,
            Self::Prediction => 0.1,
        }
    }
}

struct FittedCurve {
    /// The legend calls it this.
    name: &'static str,
    equation: String,
    line: Line,
    /// This maps a value of the data to the scale on which the curve is the `line`.
    to_line: fn(f64) -> f64,
    from_line: fn(f64) -> f64,
}

impl FittedCurve {
    fn straight(line: Line) -> Self {
        let slope = number::significant(line.slope, 3);
        let sign = if line.intercept < 0.0 { '−' } else { '+' };
        let intercept = number::significant(line.intercept.abs(), 3);
        Self {
            name: "fitted line",
            equation: format!("y = {slope} x {sign} {intercept}"),
            line,
            to_line: std::convert::identity,
            from_line: std::convert::identity,
        }
    }

    fn power_law(law: PowerLaw) -> Self {
        let factor = number::significant(law.factor(), 3);
        let exponent = number::superscript(&number::fixed(law.exponent(), 3));
        Self {
            name: "power law",
            equation: format!("y = {factor} x{exponent}"),
            line: law.logarithms,
            to_line: f64::ln,
            from_line: f64::exp,
        }
    }

    /// Gives the ends of a band that reaches `t_value` standard errors either way. `x` is on the line's
    /// scale.
    fn section(&self, band: Band, x: f64, t_value: f64) -> BandSection {
        let [of_line, of_new_point] = self.line.errors(x);
        let standard_error = match band {
            Band::Confidence => of_line,
            Band::Prediction => of_new_point,
        };
        BandSection {
            x: (self.from_line)(x),
            lower: (self.from_line)(self.line.at(x) - t_value * standard_error),
            upper: (self.from_line)(self.line.at(x) + t_value * standard_error),
        }
    }
}
