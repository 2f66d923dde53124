//! The width of the gates' spike. A column's links are multiplied by its gate plus the width times its share.

/// The width is near its bound once the parameter is past this, as it mostly is under the prior. A few rows say little
/// of a width, and real tables repay a wide one.
const KNEE: f32 = 0.2;

/// The parameter behind the width, and the width's bound. Without one, the spike could take the place of the slab.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spike {
    /// Its role is [`Width`](super::Role::Width).
    pub parameter: usize,
    /// What the width tends to.
    pub widest: f32,
}

impl Spike {
    /// The width, of either sign, when the parameter has this `value`.
    pub fn width(&self, value: f32) -> f32 {
        self.widest * value / value.hypot(KNEE)
    }

    /// Its slope in the parameter.
    pub(super) fn slope(&self, value: f32) -> f32 {
        self.widest * KNEE * KNEE / value.hypot(KNEE).powi(3)
    }
}
