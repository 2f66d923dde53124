//! The `slabnet` command.

fn main() {}
