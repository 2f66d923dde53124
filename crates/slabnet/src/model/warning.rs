//! A reason to doubt a model. Code goes by its kind, and users read its text.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Warning {
    /// The model predicts clearly worse than a baseline.
    Shortfall(String),
    /// About the training table, and so known before the first chain.
    Table(String),
    Interrupted,
    /// The clock changed what the fit did.
    Hurried,
    /// The fit ran past its time.
    Late,
    /// Any other fault of the fit. A file keeps only the text of a chain's warning, which comes back as this.
    Fit(String),
    /// The chains disagree, or are too short to tell.
    Chains(String),
}

impl From<&Warning> for String {
    fn from(warning: &Warning) -> Self {
        match warning {
            Warning::Shortfall(text) | Warning::Table(text) | Warning::Fit(text) | Warning::Chains(text) => {
                text
            }
            Warning::Interrupted => "the fit was interrupted, so the model has only the draws made by then",
            Warning::Hurried => {
                "--time cut the fit short, so the model may be worse and will differ from run to run"
            }
            Warning::Late => {
                "the fit ran past --time, which is less than one of this size needs to give any model"
            }
        }
        .into()
    }
}
