//! The sizes and rates in the theorems of Polson and Ročková. Logarithms are natural unless marked.

/// Units in a hidden layer, for each input and each step of the width multiplier N.
pub const UNITS_PER_INPUT: usize = 12;

/// L* = 8 + (⌊log₂ n⌋ + 5)(1 + ⌈log₂ p⌉), for n and p of at least one.
pub fn depth(rows: u64, columns: u64) -> usize {
    8 + (rows.ilog2() as usize + 5) * (1 + ceil_log2(columns))
}

fn ceil_log2(value: u64) -> usize {
    (u64::BITS - (value - 1).leading_zeros()) as usize
}

/// A positive number that may be too large for an f64. It stays exact for as long as an f64 would.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Magnitude {
    value: f64,
    ln: f64,
}

impl Magnitude {
    fn new(value: f64) -> Self {
        Self { value, ln: value.ln() }
    }

    /// The number itself, if an f64 can hold it.
    pub fn value(self) -> Option<f64> {
        Some(self.value).filter(|value| value.is_normal())
    }

    /// Its logarithm to base ten.
    pub fn log10(self) -> f64 {
        self.ln / std::f64::consts::LN_10
    }

    /// Falls back on the logarithm where the direct result went out of range on the way.
    fn either(value: f64, ln: f64) -> Self {
        Self { value: if value.is_normal() { value } else { ln.exp() }, ln }
    }

    fn times(self, other: Self) -> Self {
        Self::either(self.value * other.value, self.ln + other.ln)
    }

    fn scaled(self, factor: f64) -> Self {
        self.times(Self::new(factor))
    }

    fn plus(self, other: Self) -> Self {
        Self::either(
            self.value + other.value,
            self.ln.max(other.ln) + (-(self.ln - other.ln).abs()).exp().ln_1p(),
        )
    }

    fn power(self, exponent: f64) -> Self {
        Self::either(self.value.powf(exponent), self.ln * exponent)
    }

    /// Rounds down to a count of at least one.
    fn count(self) -> Self {
        if self.value.is_finite() { Self::new(self.value.floor().max(1.0)) } else { self }
    }
}

/// A regression problem, and the constants that the theorems leave open.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// n, at least two.
    pub rows: u64,
    /// p, at least one.
    pub columns: u64,
    /// α, above zero.
    pub smoothness: f64,
    /// C, above zero.
    pub constant: f64,
    /// δ.
    pub delta: f64,
    /// The α-Hölder norm of the true function, above zero.
    pub holder_norm: f64,
}

impl Setting {
    /// L*
    pub fn depth(&self) -> usize {
        depth(self.rows, self.columns)
    }

    /// N* = C⌊n^(p/(2α+p)) / log n⌋, with the bracket and the whole at least one.
    pub fn width_multiplier(&self) -> Magnitude {
        self.resolution().scaled(1.0 / self.log_rows()).count().scaled(self.constant).count()
    }

    /// 12pN*
    pub fn width(&self) -> Magnitude {
        self.width_multiplier().scaled(UNITS_PER_INPUT as f64 * self.p())
    }

    /// The bound on s*: 94p²(α+1)^(2p) N* (L* + ⌈log₂ p⌉).
    pub fn links(&self) -> Magnitude {
        let layers = (self.depth() + ceil_log2(self.columns)) as f64;
        let per_cell = self.monomials().power(2.0).scaled(94.0 * self.p().powi(2) * layers);
        per_cell.times(self.width_multiplier()).count()
    }

    /// T at L* and N*. With W units in a layer it is W(p + 1) + (L − 1)W(W + 1) + W.
    pub fn parameters(&self) -> Magnitude {
        let (width, layers) = (self.width(), self.depth() as f64);
        width.power(2.0).scaled(layers - 1.0).plus(width.scaled(self.p() + layers + 1.0))
    }

    /// −α/(2α+p)
    pub fn exponent(&self) -> f64 {
        -1.0 / (2.0 + self.p() / self.smoothness)
    }

    /// ε_n = n^(−α/(2α+p)) log^δ n
    pub fn rate(&self) -> Magnitude {
        Magnitude::new(self.log_rows()).power(self.delta).scaled((self.rows as f64).powf(self.exponent()))
    }

    /// (2‖f₀‖ + 1) 3^(p+1) N*/n + ‖f₀‖ 2^α N*^(−α/p)
    pub fn approximation_bound(&self) -> Magnitude {
        let (norm, cells) = (Magnitude::new(self.holder_norm), self.width_multiplier());
        let products = Magnitude::new(3.0).power(self.p() + 1.0).times(cells).scaled(1.0 / self.rows as f64);
        let remainder = cells.power(-1.0 / self.p()).scaled(2.0).power(self.smoothness);
        norm.scaled(2.0).plus(Magnitude::new(1.0)).times(products).plus(norm.times(remainder))
    }

    /// The least N for which the approximation bound holds: max((α+1)^p, ‖f₀‖ + 1).
    pub fn least_width_multiplier(&self) -> Magnitude {
        let (monomials, norm) = (self.monomials(), Magnitude::new(self.holder_norm + 1.0));
        if monomials.ln > norm.ln { monomials } else { norm }
    }

    /// N_n = ⌊C n^(p/(2α+p)) log^(2δ−1) n⌋
    pub fn width_multiplier_ceiling(&self) -> Magnitude {
        let logs = Magnitude::new(self.log_rows()).power(2.0 * self.delta - 1.0);
        self.resolution().times(logs).scaled(self.constant).count()
    }

    /// s_n = ⌊L* N_n⌋
    pub fn links_ceiling(&self) -> Magnitude {
        self.width_multiplier_ceiling().scaled(self.depth() as f64)
    }

    fn p(&self) -> f64 {
        self.columns as f64
    }

    fn log_rows(&self) -> f64 {
        (self.rows as f64).ln()
    }

    /// n^(p/(2α+p))
    fn resolution(&self) -> Magnitude {
        Magnitude::new(self.rows as f64).power(self.p() / (2.0 * self.smoothness + self.p()))
    }

    /// (α+1)^p
    fn monomials(&self) -> Magnitude {
        Magnitude::new(self.smoothness + 1.0).power(self.p())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Setting =
        Setting { rows: 10_000, columns: 2, smoothness: 1.0, constant: 1.0, delta: 1.5, holder_norm: 1.0 };

    #[test]
    fn depth_rounds_each_logarithm_its_own_way() {
        let depths = [(1023, 1), (1024, 1), (1024, 2), (1024, 4), (1024, 5)].map(|(n, p)| depth(n, p));
        assert_eq!(depths, [22, 23, 38, 53, 68]);
        assert_eq!(depth(u64::MAX, u64::MAX), 8 + 68 * 65);
    }

    #[test]
    fn matches_a_worked_example() {
        // √n = 100 and log n = 9.2103.
        assert_eq!(SMALL.depth(), 44);
        assert_eq!(SMALL.width_multiplier().value(), Some(10.0));
        assert_eq!(SMALL.links().value(), Some(94.0 * 4.0 * 16.0 * 10.0 * 45.0));
        assert_eq!(SMALL.parameters().value(), Some(240.0 * 3.0 + 43.0 * 240.0 * 241.0 + 241.0 - 1.0));
        assert_eq!(SMALL.width_multiplier_ceiling().value(), Some(8483.0));
        assert_eq!(SMALL.links_ceiling().value(), Some(44.0 * 8483.0));
        assert_eq!(SMALL.least_width_multiplier().value(), Some(4.0));
        assert!((SMALL.rate().value().unwrap() - 2.7952).abs() < 1e-4);
        assert!((SMALL.approximation_bound().value().unwrap() - (0.081 + 0.632_456)).abs() < 1e-6);
    }

    #[test]
    fn many_columns_do_not_overflow() {
        let wide = Setting { columns: 5000, smoothness: 9.0, ..SMALL };
        let rest = 94.0 * 25e6 * wide.width_multiplier().value().unwrap() * (wide.depth() + 13) as f64;
        assert_eq!(wide.links().value(), None);
        assert!((wide.links().log10() - 10_000.0 - rest.log10()).abs() < 1e-6);
        assert!(wide.approximation_bound().log10().is_finite());
    }
}
