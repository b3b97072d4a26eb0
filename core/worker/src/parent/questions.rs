//! This client puts the live page's questions to a worker, which keeps their models open between questions.

use std::sync::Arc;

use pozzolan_sdk::offers::Offer;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::wire::Packed;
use pozzolan_sdk::{Result, Value, bail};
use pozzolan_store::ObjectRef;
use serde::de::DeserializeOwned;

use super::client::Client;
use crate::protocol::{Order, Question, QuestionInput, Reply, Setup};

pub struct QuestionClient(Client);

impl QuestionClient {
    pub fn new(setup: &Arc<Setup>) -> Self {
        let mut client = Client::default();
        client.configure(setup);
        Self(client)
    }

    /// Asks a stored model for an offer. The reply is `None` if the model does not make that offer.
    ///
    /// The offer may be `assess`, `tested`, `coverage`, `ranges` or `beyond`. A table in the request needs
    /// only to have the model's inputs among its columns, in units that convert.
    pub fn ask<O: Offer>(&mut self, model: &ObjectRef, request: &O::Request) -> Result<Option<O::Reply>> {
        self.answer(Question::Offer { model: *model, name: O::NAME.into(), request: Packed::new(request)? })
    }

    /// Runs an operator, and gives its first output. Each input comes after the name of its port.
    pub fn run(
        &mut self,
        operator: &str,
        settings: SettingsJson,
        inputs: Vec<(String, QuestionInput)>,
    ) -> Result<Value> {
        match self.answer(Question::Run { operator: operator.into(), settings, inputs })? {
            Some(output) => Ok(output),
            None => bail!("`{operator}` returned no output"),
        }
    }

    fn answer<T: DeserializeOwned>(&mut self, question: Question) -> Result<Option<T>> {
        let reply = self.0.ask(&Order::Ask(question));
        // Nobody reads what a plugin prints for a visitor, and it would pile up.
        self.0.take_printed();
        match reply? {
            Reply::Answered(answer) => answer?.map(|packed| packed.unpack()).transpose(),
            Reply::CannotUnpack(error) => Err(error),
            _ => bail!("the worker did not answer the question"),
        }
    }
}
