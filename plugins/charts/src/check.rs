//! Before a chart runs, it checks its settings against the columns of its table.
//!
//! Each problem is noted and the check goes on, so that the user learns of all of them at once.

use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

pub struct Check<'a> {
    /// The plan collects the problems.
    pub plan: &'a mut Plan,
    /// These are the columns of the table on `data`.
    pub layout: Layout,
}

impl Check<'_> {
    /// Requires the columns that a setting names, and that they hold numbers.
    pub fn require_numbers(&mut self, setting: &str, names: &[ColumnName]) {
        for name in names {
            self.plan.check(at!(setting), self.layout.number(name));
        }
    }

    /// Requires the columns that a setting names, whatever they hold.
    pub fn require_columns(&mut self, setting: &str, names: &[ColumnName]) {
        for name in names {
            self.plan.check(at!(setting), self.layout.column(name));
        }
    }

    /// Requires the columns that another operator gives. The first that is missing is noted, with the advice
    /// to connect `source`.
    pub fn require_output_of(&mut self, source: &str, names: &[&str]) {
        if let Some(error) = names.iter().find_map(|name| self.layout.column(name).err()) {
            self.problem(error.help(format!("connect {source}")));
        }
    }

    /// Notes the error of a result, if it has one.
    pub fn require_ok<T>(&mut self, result: Result<T>) {
        if let Err(error) = result {
            self.problem(error);
        }
    }

    /// Notes an error. One that points at no setting is blamed on the table.
    pub fn problem(&mut self, error: Error) {
        self.plan.problem(Place::port("data"), error);
    }
}
