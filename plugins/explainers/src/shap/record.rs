//! SHAP values depend on their variant, their players and their background, so a paper must say what those
//! were. This file records them with the values, and puts them into words for the report.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::settings::{Method, Over};

/// This annotation says how a table of SHAP values came about.
#[derive(Serialize, Deserialize)]
pub struct ShapRecord {
    pub variant: Variant,
    /// This and the method are what was used, which need not be what the settings asked for.
    pub over: Over,
    pub method: Method,
    /// The model was asked for so many predictions of mixed rows.
    pub evaluations: u64,
    pub background_rows: usize,
    pub background_from: BackgroundSource,
}

impl Annotation for ShapRecord {
    const KEY: &str = "pozzolan:shap";
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variant {
    /// The features outside a coalition take the background's values, whatever those inside it are.
    Interventional,
}

/// This is the port from which the background was drawn.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BackgroundSource {
    Background,
    Data,
    /// The background is from the tests that the model was fitted on.
    Model,
}

impl BackgroundSource {
    pub fn port(self) -> &'static str {
        match self {
            Self::Background => "background",
            Self::Data => "data",
            Self::Model => "model",
        }
    }
}

impl ShapRecord {
    /// Tells the user how the values came about, in a note and in the report's methods.
    pub fn report(&self, host: Host) {
        let port = self.background_from.port();
        host.note(self.in_words(&format!("`{port}`")));
        // In the methods, the host replaces a port in braces by the name of its node.
        let words = self.in_words(&format!("{{{port}}}"));
        let citations =
            if self.method == Method::Sampling { "{@Lundberg}{@Mitchell}" } else { "{@Lundberg}" };
        host.method(format!("{{model}} was explained by {words}.{citations}"));
    }

    fn in_words(&self, port: &str) -> String {
        let variant = match self.variant {
            Variant::Interventional => "interventional",
        };
        let players = match self.over {
            Over::Features => "features",
            Over::Inputs => "inputs",
        };
        let method = match self.method {
            Method::Trees => "exact from its trees".to_string(),
            Method::Sampling => format!("estimated from {} evaluations", self.evaluations),
            Method::Exact | Method::Auto => "exact by enumeration".to_string(),
        };
        let rows = names::count(self.background_rows, "row");
        let background = match self.background_from {
            BackgroundSource::Model => format!("{rows} from the tests behind {port}"),
            BackgroundSource::Background | BackgroundSource::Data => format!("{rows} of {port}"),
        };
        format!("{variant} SHAP values over the model's {players}, {method}, against {background}")
    }
}
