//! Telling stray spellings of one category, like `north` and `North`, from codes, like `AA` and `Aa`.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::notices::Remark;
use crate::{
    base::{NoticeKind, category_key, quoted},
    cell::is_missing_mark,
    frame::{Spellings, Values},
};

/// The other spellings of a code are slips if they fill less than one in this many of its cells.
const RARE: usize = 20;

/// Levels that differ only in case, or as `7` and `7.0` do. The first in the rows comes first.
struct Group {
    levels: Vec<usize>,
    form: Form,
    others_are_rare: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// A whole number.
    Whole,
    /// Words, each in small letters, in capitals or with a first capital.
    Word,
    /// The same with too few letters to tell from a code.
    Short,
    /// With capitals that no typist would add, as in `AaBb`.
    Code,
}

/// Merges the stray spellings among `values` unless the user `stated` that they are categories, and says so.
pub(super) fn merge(values: &mut Values, stated: bool) -> Vec<Remark> {
    let Values::Text { levels, codes } = values else { return Vec::new() };
    let mut by_key = IndexMap::<String, Vec<usize>, foldhash::fast::RandomState>::default();
    levels.iter().zip(0..).for_each(|(level, at)| by_key.entry(category_key(level)).or_default().push(at));
    if by_key.len() == levels.len() {
        return Vec::new();
    }
    let mut counts = vec![0; levels.len() + 1];
    codes.iter().for_each(|&code| counts[(code as usize).min(levels.len())] += 1);
    // If case is all that varies, it is what the column says.
    let may_merge = !stated && by_key.keys().filter(|key| !is_missing_mark(key)).count() > 1;
    let groups = by_key.into_iter().filter(|(_, members)| members.len() > 1);
    let groups: Vec<Group> =
        groups.map(|(key, members)| Group::new(&key, members, levels, &counts)).collect();
    let is_sloppy = groups.iter().any(|group| group.form == Form::Word);
    let (merged, apart): (Vec<&Group>, Vec<&Group>) = groups.iter().partition(|group| {
        may_merge
            && match group.form {
                Form::Whole | Form::Word => true,
                Form::Short => is_sloppy || group.others_are_rare,
                Form::Code => group.others_are_rare,
            }
    });
    let notice = |groups: &[&Group], kind, text| {
        let [one, other] = [0, 1].map(|place| Some(quoted(&levels[groups.first()?.levels[place]])));
        Some(Remark::with_example(kind, text, format!("{} and {}", one?, other?)))
    };
    let notices = [
        notice(
            &merged,
            NoticeKind::Loss,
            "spellings such as {} are read as one category; --category keeps them apart",
        ),
        notice(
            &apart,
            NoticeKind::Choice,
            "spellings such as {} are different categories; if they are one, spell them alike",
        ),
    ];
    for group in merged {
        let first = levels[group.levels[0]].clone();
        group.levels[1..].iter().for_each(|&level| levels[level].clone_from(&first));
    }
    *values = Spellings { distinct: std::mem::take(levels), codes: std::mem::take(codes) }.categories();
    notices.into_iter().flatten().collect()
}

impl Group {
    fn new(key: &str, members: Vec<usize>, levels: &[String], counts: &[usize]) -> Self {
        let mut sizes: Vec<usize> = members.iter().map(|&level| counts[level]).collect();
        sizes.sort_by_key(|&size| Reverse(size));
        let letters: Vec<char> = key.chars().filter(|c| c.is_alphabetic()).collect();
        let form = if key.parse::<i64>().is_ok() {
            Form::Whole
        } else if !members.iter().all(|&level| has_usual_case(&levels[level])) {
            Form::Code
        } else if letters.len() < 3 || letters.iter().all(|&letter| letter == letters[0]) {
            Form::Short
        } else {
            Form::Word
        };
        let others: usize = sizes[1..].iter().sum();
        Self { levels: members, form, others_are_rare: others * RARE < others + sizes[0] }
    }
}

fn has_usual_case(text: &str) -> bool {
    let is_usual =
        |word: &str| !word.contains(char::is_lowercase) || !word.chars().skip(1).any(char::is_uppercase);
    text.split(|c: char| !c.is_alphanumeric()).all(is_usual)
}
