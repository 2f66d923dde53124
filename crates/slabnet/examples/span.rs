//! How many cores a default fit can use: its work, against its longest chain of dependent steps.
//!
//! `cargo run --release --example span -- TABLE TARGET [TEST]`
//!
//! The fit runs on one thread, and each task that could run beside others is timed. Reading counts as one step, and
//! handing a task to another thread as free.

use slabnet::{FitOptions, Model, Table};
use slabnet_engine::base::parallel::work_and_span;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, target, tests @ ..] = &arguments[..] else { return Err("give a table and its target".into()) };
    let mut options = FitOptions::new(target);
    options.threads = Some(1);
    let fit = || Model::fit(&Table::read(path, &options.read_options(Default::default()))?, &options);
    let (model, work, span) = work_and_span(fit);
    let (model, [work, span]) = (model?, [work, span].map(|time| time.as_secs_f64()));
    println!("work {work:.2} s, span {span:.3} s, ratio {:.1}", work / span);
    for path in tests {
        let table = Table::read(path, &model.labelled_read_options(Default::default()))?;
        let score = model.score(&table, &Default::default())?;
        println!("error on {path}: {:.4}", score.rmse.or(score.log_loss).unwrap_or(f64::NAN));
    }
    Ok(())
}
