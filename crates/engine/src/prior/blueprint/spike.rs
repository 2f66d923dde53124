//! The width of the gates' spike. A column's links are multiplied by its gate plus the width times its share.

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
        self.widest * value / value.hypot(1.0)
    }

    /// Its slope in the parameter.
    pub(super) fn slope(&self, value: f32) -> f32 {
        self.widest / value.hypot(1.0).powi(3)
    }
}
