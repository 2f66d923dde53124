//! Enums whose variants are words that users type, spelled the same in flags, Python and model files.

/// What such enums have in common.
pub(crate) trait Choice: Copy + PartialEq + std::str::FromStr<Err = crate::error::Error> {
    const WORDS: &'static [&'static str];
}

/// Defines such an enum. The text in brackets says what it is, in "there is no … called so". After `|` come
/// other programs' words for a variant, which are refused with ours.
macro_rules! choice {
    (
        $(#[$attribute:meta])*
        pub enum $name:ident ($what:literal) { $($(#[$doc:meta])* $variant:ident = $word:literal $(| $foreign:literal)*,)+ }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word that stands for it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl $crate::choice::Choice for $name {
            const WORDS: &'static [&'static str] = &[$($word),+];
        }

        impl std::str::FromStr for $name {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> $crate::error::Result<Self> {
                let word = text.trim().to_lowercase().replace('_', "-");
                $($(if word == $foreign {
                    return Err($crate::error::Error::input(format!("there is no {} {text:?}; use {:?}", $what, $word)));
                })*)+
                let found = Self::ALL.iter().find(|choice| choice.name() == word);
                found.copied().ok_or_else(|| $crate::error::Error::unknown($what, text, [$($word),+]))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

pub(crate) use choice;
