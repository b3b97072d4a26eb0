//! The kit tries a plugin that has a table of its own, as one in C has, and finds what the SDK would have
//! prevented.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};

use pozzolan_sdk::abi::{self, Message, Status};
use pozzolan_sdk::export::respond;
use pozzolan_sdk::wire::{decode, encode};
use pozzolan_sdk::{Entry, Table, plugin};
use serde_json::json;

use super::assert_fails;
use super::operators::{Diagonal, Multiple, features, targets};
use crate::{Plugins, Trial};

plugin!("listed", [Entry::learner::<Multiple>(), Entry::optimizer::<Diagonal>()]);

/// Two learners whose models predict their features. They check neither their settings nor their targets.
static CARELESS: abi::Plugin = abi::Plugin {
    version: abi::INTERFACE,
    size: size_of::<abi::Plugin>() as u32,
    describe: Some(describe),
    plan: None,
    run: None,
    fit: Some(fit),
    open: Some(open),
    call: Some(predict),
    close: None,
};

extern "C" fn describe(reply: &mut Message) -> Status {
    let learner = |name: &str, settings| {
        json!({
            "name": name,
            "role": "learner",
            "documentation": "Predicts its features.",
            "example": format!("uses: {name}"),
            "settings": { "additionalProperties": false, "properties": settings },
        })
    };
    let depth = json!({ "depth": { "description": "It is unused.", "type": "integer", "maximum": 9 } });
    let operators = [learner("learn.limited", depth), learner("learn.anything", json!({}))];
    respond(reply, || encode(&json!({ "name": "careless", "operators": operators })).map(Some))
}

extern "C" fn fit(_: &'static abi::Host, _: &mut Message, reply: &mut Message) -> Status {
    respond(reply, || encode(&json!({ "version": 1, "payload": {} })).map(Some))
}

extern "C" fn open(_: &'static abi::Host, _: &mut Message, _: &mut *mut c_void, _: &mut Message) -> Status {
    abi::OK
}

extern "C" fn predict(
    _: &'static abi::Host,
    _: *mut c_void,
    _: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    respond(reply, || encode(&decode::<Table>(request)?).map(Some))
}

fn plugins() -> Plugins {
    let mut plugins = Plugins::default();
    for table in [pozzolan_plugin(), &CARELESS] {
        // SAFETY: both tables are static, and their functions keep to the interface.
        unsafe { plugins.add_table(table) }.unwrap();
    }
    plugins
}

#[test]
fn the_operators_of_a_table_are_tried_by_name() {
    Trial::named(&plugins(), "learn.multiple").fit(&features(), &targets()).unwrap();
    Trial::named(&plugins(), "optimize.diagonal").search(1, |point| (point[0] - 0.3).abs()).unwrap();
    assert_fails(Trial::named(&plugins(), "learn.other").run(), "has no operator `learn.other`");
}

#[test]
fn a_limit_that_only_the_schema_knows_is_a_fault() {
    let result = Trial::named(&plugins(), "learn.limited").fit(&features(), &targets());
    assert_fails(result, "its plan takes `depth: 10`");
}

#[test]
fn fitting_an_undeclared_kind_of_target_is_a_fault() {
    let result = Trial::named(&plugins(), "learn.anything").fit(&features(), &targets());
    assert_fails(result, "it fits classes, which are not among its targets");
}

#[test]
fn a_table_of_another_version_or_with_a_taken_name_is_refused() {
    static LATER: abi::Plugin = abi::Plugin { version: abi::INTERFACE + 1, ..CARELESS };
    // SAFETY: the table is static, and its functions keep to the interface.
    assert_fails(unsafe { plugins().add_table(&LATER) }, "for version 2 of the interface");
    // SAFETY: the table is static, and its functions keep to the interface.
    assert_fails(unsafe { plugins().add_table(&CARELESS) }, "two operators `learn.limited`");
}
