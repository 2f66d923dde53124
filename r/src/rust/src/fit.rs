//! Fitting and cross-validating, with the library's table of options.

use savvy::ListSexp;
use slabnet::{CvOptions, Error, FitOptions, Flag, Model, Result, binding, cross_validate_watched};

use crate::{
    R,
    object::{Object, list},
    request::{Request, only, requested},
    task::Task,
};

/// A list for each option.
pub fn options_table() -> Object {
    Object::each(FitOptions::flags().iter().map(|flag| {
        list!(
            argument: R.argument(&flag.name()),
            keyword: flag.keyword,
            value: flag.value_name,
            words: flag.words().join(", "),
            help: R.reword(flag.help),
            names_columns: vec![flag.names_columns()],
            is_special: vec![flag.names_special_columns()]
        )
    }))
}

fn options(request: &Request) -> Result<FitOptions> {
    let (given, mut options) = (Request(request.part::<ListSexp>("options")?), FitOptions::default());
    for keyword in given.0.names_iter() {
        let flags = FitOptions::flags();
        let Some(flag) = flags.iter().find(|flag| flag.keyword == keyword) else {
            let known: Vec<String> = flags.iter().map(|flag| R.argument(&flag.name())).collect();
            return Err(Error::unknown("argument", keyword, known.iter().map(String::as_str)));
        };
        set(&mut options, flag, &given.get::<Vec<String>>(keyword)?)?;
    }
    Ok(options)
}

fn set(options: &mut FitOptions, flag: &Flag, texts: &[String]) -> Result<()> {
    if flag.is_list() {
        return texts.iter().try_for_each(|text| options.set(flag.keyword, text));
    }
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let text = only(&texts).map_err(|error| error.in_option(&flag.name()))?;
    if let Some(ours) = binding::family_in_place_of(text).filter(|_| flag.keyword == "family") {
        let message = format!("there is no family {text:?}; use --family {ours}");
        return Err(Error::input(message).with_option("family"));
    }
    options.set(flag.keyword, text)
}

pub fn fit(request: &Request) -> Result<Task> {
    let (options, table) = (options(request)?, request.table()?);
    Task::start(move |watcher| Model::fit_watched(&table, &options, watcher).map(Object::from))
}

pub fn cross_validate(request: &Request) -> Result<Task> {
    let (fit, table) = (options(request)?, request.table()?);
    let options = requested!(CvOptions::default(), request; folds);
    Task::start(move |watcher| {
        let found = cross_validate_watched(&table, &fit, &options, watcher)?;
        let errors = (0..found.score.by_target().len()).map(|target| found.standard_errors(target));
        Ok(list!(score: Object::plain(&found)?, errors: Object::plain(&errors.collect::<Vec<_>>())?))
    })
}
