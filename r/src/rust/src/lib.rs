//! The library's calls, for the R package around it.
//!
//! R sends a verb and a named list. Whatever may take long becomes a [`task::Task`] on another thread, which R polls.
//! So only R's own thread touches R, and R handles an interrupt as it would in any loop.

mod answers;
mod fit;
mod object;
mod predict;
mod request;
mod table;
mod task;

use std::panic;

use savvy::{ListSexp, Sexp, savvy};
use slabnet::{
    Error, ErrorKind, Model, Result,
    binding::{self, Language},
};
use slabnet_table::OutputFile;

use object::{Object, list};
use request::Request;
use task::Task;

const R: Language = Language {
    renamed: &[("weight", "weights"), ("class", "target"), ("at", "times")],
    equals: " = ",
    to_dates: "as.Date() or as.POSIXct()",
    to_numbers: "as.numeric()",
};

/// Gives a list with a `value` or an `error`.
#[savvy]
fn call(verb: &str, request: ListSexp) -> savvy::Result<Sexp> {
    // savvy's hook prints through R, which no other thread may do. It puts the earlier one back after this call.
    panic::set_hook(Box::new(|_| ()));
    let reply = match binding::guard(|| answer(verb, &Request(request))) {
        Ok(value) => list!(value),
        Err(error) => list!(error),
    };
    reply.into_sexp()
}

fn answer(verb: &str, request: &Request) -> Result<Object> {
    let texts = || request.get::<Vec<String>>("texts");
    Ok(match verb {
        "constants" => list!(
            version: env!("CARGO_PKG_VERSION"),
            most_cells: binding::MOST_CELLS as f64,
            options: fit::options_table()
        ),
        "reword" => texts()?.iter().map(|text| R.reword(text)).collect::<Vec<_>>().into(),
        "printable" => {
            texts()?.iter().map(|text| slabnet_table::printable(text).into_owned()).collect::<Vec<_>>().into()
        }
        "as_categories" => binding::as_categories(texts()?)?.into(),

        "poll" => request.task()?.poll()?,
        "stop" => request.task()?.stop(),
        "fit" => fit::fit(request)?.into(),
        "cross_validate" => fit::cross_validate(request)?.into(),

        "is_live" => vec![request.model().is_ok()].into(),
        "to_bytes" => Object::Bytes(request.model()?.to_bytes()?),
        "from_bytes" => Model::from_bytes(&request.bytes()?)?.into(),
        "load" => {
            let path: String = request.get("path")?;
            Task::start(move |_| Model::load(path).map(Object::from))?.into()
        }
        "save" => {
            let model = request.model()?;
            model.save(request.get::<String>("path")?)?;
            Vec::from_iter(model.held_rows()).into()
        }
        "write" => {
            OutputFile::create(request.get::<String>("path")?, &[])?.save(&request.bytes()?)?;
            Object::Null
        }

        "summary" => Object::plain(&request.model()?.summary())?,
        "columns" => answers::columns(request)?,
        "predict" => predict::predict(request)?.into(),
        "score" => answers::score(request)?.into(),
        "effects" => answers::effects(request)?.into(),
        "explain" => answers::explain(request)?.into(),
        "contrast" => answers::contrast(request)?.into(),
        "report" => answers::report(request)?.into(),
        // No input is known to cause one, and the guard needs a test.
        "panic" => panic!("it was asked to panic"),
        _ => return Err(fault(format_args!("there is no verb {verb:?}"))),
    })
}

/// An error that only a mistake in this package can cause.
fn fault(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Internal, format!("a fault in slabnet, not in your input: {cause}"))
}
