//! What was decided or found about a table. Users read the text, and code goes by the kind.

use std::fmt;

/// What a [`Notice`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NoticeKind {
    /// Any choice that costs nothing.
    Choice,
    /// Data is lost, may be misread or may be given away.
    Loss,
    /// The rows have dates, and were not taken in their order.
    Unordered,
}

/// One sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// For the user.
    pub text: String,
    /// For code.
    pub kind: NoticeKind,
    /// The text without the cells that it quotes, if it does.
    pub redacted: Option<String>,
}

impl Notice {
    /// One that quotes no cell.
    pub fn new(kind: NoticeKind, text: String) -> Self {
        Self { text, kind, redacted: None }
    }

    /// One of the kind [`NoticeKind::Loss`].
    pub fn loss(text: String) -> Self {
        Self::new(NoticeKind::Loss, text)
    }

    /// The texts of those `notices` that are of that kind.
    pub fn losses(notices: &[Self]) -> Vec<String> {
        notices.iter().filter(|it| it.kind == NoticeKind::Loss).map(Self::to_string).collect()
    }
}

impl From<String> for Notice {
    fn from(text: String) -> Self {
        Self::new(NoticeKind::Choice, text)
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// Some notices, whose texts can be lent as a slice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notices {
    texts: Vec<String>,
    others: Vec<(NoticeKind, Option<String>)>,
}

impl Notices {
    /// That of each.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// A copy of each.
    pub fn iter(&self) -> impl Iterator<Item = Notice> {
        let pairs = self.texts.iter().cloned().zip(self.others.iter().cloned());
        pairs.map(|(text, (kind, redacted))| Notice { text, kind, redacted })
    }
}

impl Extend<Notice> for Notices {
    fn extend<T: IntoIterator<Item = Notice>>(&mut self, notices: T) {
        for Notice { text, kind, redacted } in notices {
            self.texts.push(text);
            self.others.push((kind, redacted));
        }
    }
}
