//! Tables of numbers, fast arithmetic and random streams.

pub mod data;
pub mod linear;
pub mod math;
pub mod parallel;
pub mod random;
pub mod simd;
pub mod sort;
pub mod standard_normal;
