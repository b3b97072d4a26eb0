//! A search by an optimizer from any plugin. The host passes each of its calls to that plugin.

use crate::interface::host::Object;
use crate::models::Offer;
use crate::protocol::OpenRequest;
use crate::{Error, Evaluated, Host, Matrix, Outline, Recipe, Result, Search, Space};

// The methods of a search cross the C interface in the same way as a model's offers.
crate::offers! {
    Ask = "ask": () => Option<Matrix>;
    Tell = "tell": Evaluated => ();
    Best = "best": () => Evaluated;
}

/// A search by an optimizer from any plugin.
pub struct Searching {
    object: Object,
    outline: Outline,
}

impl Recipe {
    /// Starts this optimizer, whichever plugin it comes from.
    pub fn start(&self, space: Space, seed: u64, host: Host) -> Result<Searching> {
        let (object, outline) = host.open(&OpenRequest::Search { optimizer: self.clone(), space, seed })?;
        Ok(Searching { object, outline })
    }
}

impl Searching {
    fn call<O: Offer>(&self, request: &O::Request) -> Result<O::Reply> {
        self.object.ask::<O>(request)?.ok_or_else(|| Error::new(format!("the optimizer lacks `{}`", O::NAME)))
    }
}

impl Search for Searching {
    fn outline(&self) -> Outline {
        self.outline
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        self.call::<Ask>(&())
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        self.call::<Tell>(&batch)
    }

    fn best(&self) -> Result<Evaluated> {
        self.call::<Best>(&())
    }
}
