//! From spelled cells to columns of numbers, times or categories.
//!
//! A `builder` holds a column while it is read. A `survey` finds its kind and the ways of reading it that fit,
//! and `choice` settles what is still open. `codes` and `variants` see that cells which differ stay apart.

pub(crate) mod builder;
pub(crate) mod choice;
mod codes;
pub(crate) mod comma_codes;
mod interpret;
pub(crate) mod notices;
pub(crate) mod options;
mod stray;
mod survey;
mod variants;
