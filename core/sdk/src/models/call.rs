//! A request for an offer as it reaches a model, which answers it, withholds it or passes it on.

use crate::abi::Message;
use crate::models::Offer;
use crate::{Host, Model, Parts, Result, Table};

/// A request to a model, which it may answer. The first method that matches its offer settles it.
pub struct Call<'a> {
    name: &'a str,
    request: &'a mut Message,
    is_settled: bool,
    reply: Option<Message>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(name: &'a str, request: &'a mut Message) -> Self {
        Self { name, request, is_settled: false, reply: None }
    }

    /// The name of the offer that is asked for.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Replies with `answer` if the call is for the offer `O`.
    pub fn answer<O: Offer>(&mut self, answer: impl FnOnce(O::Request) -> Result<O::Reply>) -> Result<()> {
        if self.settle(O::NAME) {
            let reply = answer(O::decode_request(self.request)?)?;
            self.reply = Some(O::encode_reply(&reply)?);
        }
        Ok(())
    }

    /// Like [`answer`](Self::answer), for a model that may not have the offer after all.
    pub fn consider<O: Offer>(
        &mut self,
        answer: impl FnOnce(O::Request) -> Result<Option<O::Reply>>,
    ) -> Result<()> {
        if self.settle(O::NAME)
            && let Some(reply) = answer(O::decode_request(self.request)?)?
        {
            self.reply = Some(O::encode_reply(&reply)?);
        }
        Ok(())
    }

    /// Leaves the offer `O` to another model. To leave it all offers, see
    /// [`Predictor::wrapped`](crate::Predictor::wrapped).
    pub fn pass<O: Offer>(&mut self, model: &Model, host: Host) -> Result<()> {
        self.consider::<O>(|request| model.ask::<O>(&request, host))
    }

    /// Says that this model lacks the offer `O`, though the one that it wraps may have it.
    pub fn withhold<O: Offer>(&mut self) {
        self.settle(O::NAME);
    }

    /// Settles the call if it is still open and asks for that offer. Returns whether it did.
    fn settle(&mut self, offer: &str) -> bool {
        if self.is_settled || self.name != offer {
            return false;
        }
        self.is_settled = true;
        true
    }

    /// Passes a call that is not settled on to `model`, with each table of its request changed by `convert`.
    ///
    /// The JSON of the request and the reply go through unread, so the offer need not be known here.
    pub(crate) fn forward(
        &mut self,
        model: &Model,
        convert: &dyn Fn(Table) -> Result<Table>,
        host: Host,
    ) -> Result<()> {
        if self.is_settled {
            return Ok(());
        }
        self.is_settled = true;
        let mut tables = Vec::new();
        for stream in self.request.take_tables() {
            let rows = convert(Parts::import(stream)?.whole()?)?;
            tables.push(Parts::from(model.inputs_of(&rows, host)?).export());
        }
        let mut request = Message::new(str::from_utf8(self.request.json())?.into(), tables);
        self.reply = model.object(host)?.send(self.name, &mut request)?;
        Ok(())
    }

    /// `None` means that the model lacks the offer.
    pub(crate) fn into_reply(self) -> Option<Message> {
        self.reply
    }
}
