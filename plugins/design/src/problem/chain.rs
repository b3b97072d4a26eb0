//! A model may take the output of another as an input, as an inventory takes the masses that a formula has
//! worked out from shares. This finds those links by name, and an order in which the models can be asked.
//!
//! Models are known by their positions on the port `models`.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::input::DesignInput;
use super::model_info::ModelInfo;

/// An output of one model, the producer, that is an input of another, the consumer.
pub struct Link {
    pub producer: usize,
    pub output: Column,
    pub consumer: usize,
    /// The consumer's name for it, which may differ in case and spacing.
    pub input: String,
}

pub struct Chain {
    pub links: Vec<Link>,
    /// The models as they are listed, except that each comes after those that feed it.
    pub order: Vec<usize>,
}

/// A model that gives some column, and its output for that.
pub struct Producer<'a> {
    model: usize,
    output: &'a Column,
}

/// Returns each model that has an output of that name, unless it also needs it as an input.
pub fn producers_of<'a>(name: &str, models: &'a [ModelInfo]) -> Vec<Producer<'a>> {
    let mut producers = Vec::new();
    for (position, model) in models.iter().enumerate() {
        let outputs = model.outputs();
        if let Some(i) = names::position(name, outputs.iter().map(|output| output.name.as_str()))
            && !model.takes(name)
        {
            producers.push(Producer { model: position, output: &outputs[i] });
        }
    }
    producers
}

impl Chain {
    /// Links whatever a model needs that is not among the design's `inputs`. Mistakes are added to `errors`.
    pub fn new(inputs: &[DesignInput], models: &[ModelInfo], errors: &mut Vec<Error>) -> Self {
        let given = Layout::new(inputs.iter().map(|input| input.column.clone()));
        let mut links = Vec::new();
        for (consumer, model) in models.iter().enumerate() {
            for input in model.inputs().iter().filter(|input| given.get(&input.name).is_none()) {
                match find_link(consumer, input, models) {
                    Ok(Some(link)) => links.push(link),
                    Ok(None) => {}
                    Err(error) => errors.push(error.at(Place::port("models").join(consumer))),
                }
            }
        }

        let order = producers_first(&links, models.len());
        let chain = Self { links, order };
        if chain.order.len() == models.len() {
            return chain;
        }
        errors.push(chain.circle_error(models).at(Place::port("models")));
        // Without the links, the rest of the settings can still be checked.
        Self { links: Vec::new(), order: (0..models.len()).collect() }
    }

    /// Says whether one model's outputs reach another, directly or through further models.
    pub fn feeds(&self, producer: usize, consumer: usize) -> bool {
        let mut reached = Vec::new();
        let mut to_visit = vec![producer];
        while let Some(model) = to_visit.pop() {
            for link in &self.links {
                if link.producer == model && !reached.contains(&link.consumer) {
                    reached.push(link.consumer);
                    to_visit.push(link.consumer);
                }
            }
        }
        reached.contains(&consumer)
    }

    /// Returns the links that lead directly from one model to another.
    pub fn links_between(&self, producer: usize, consumer: usize) -> Vec<&Link> {
        self.links.iter().filter(|link| link.producer == producer && link.consumer == consumer).collect()
    }

    fn circle_error(&self, models: &[ModelInfo]) -> Error {
        let mut steps = Vec::new();
        let mut inputs = Vec::new();
        for link in self.links.iter().filter(|link| self.feeds(link.consumer, link.producer)) {
            let consumer = models[link.consumer].title(link.consumer);
            let producer = models[link.producer].title(link.producer);
            steps.push(format!("{consumer} needs `{}` from {producer}", link.input));
            inputs.push(&link.input);
        }
        Error::new(format!("the models feed each other in a circle: {}", names::joined(steps)))
            .help(format!("vary or fix one of {}", names::list(inputs)))
    }
}

/// Returns the link that supplies an input of the model `consumer`, if any model gives that column.
fn find_link(consumer: usize, input: &Column, models: &[ModelInfo]) -> Result<Option<Link>> {
    let title = |model: usize| models[model].title(model);
    match producers_of(&input.name, models).as_slice() {
        [] => Ok(None),
        [Producer { model, output }] => {
            let context = format!("{} cannot feed {}", title(*model), title(consumer));
            output.conversion_to(input).map_err(|error| error.context(context))?;
            Ok(Some(Link {
                producer: *model,
                output: (*output).clone(),
                consumer,
                input: input.name.clone(),
            }))
        }
        several => {
            let producers = names::joined(several.iter().map(|producer| title(producer.model)));
            let message = format!("{} needs `{}`, which {producers} all give", title(consumer), input.name);
            Err(Error::new(message).help("keep one of those outputs, and rename the others"))
        }
    }
}

/// Orders the models so that each follows those that feed it. Those in a circle, or behind one, are left out.
fn producers_first(links: &[Link], model_count: usize) -> Vec<usize> {
    let mut order = Vec::new();
    loop {
        let next = (0..model_count).find(|model| {
            let mut incoming = links.iter().filter(|link| link.consumer == *model);
            !order.contains(model) && incoming.all(|link| order.contains(&link.producer))
        });
        let Some(next) = next else { return order };
        order.push(next);
    }
}
