//! The sizes past which a file is refused, so that a damaged or hostile one cannot exhaust memory.

use super::error::{Error, Result};

const MIB: u64 = 1 << 20;
/// The most cells in a table that is held whole.
pub const MOST_CELLS: u64 = 250_000_000;

/// The most of something that a file may have.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) most: u64,
    name: &'static str,
    remedy: &'static str,
}

const SAMPLE: &str = "use a sample of the rows";
const CHECK_QUOTES: &str = "check that the file is a table and that its quotes are closed";

pub(crate) const COLUMNS: Limit =
    Limit { most: 100_000, name: "100,000 columns", remedy: "check the line ends, or keep fewer columns" };
pub(crate) const CELL_BYTES: Limit = Limit { most: MIB, name: "1 MiB in a cell", remedy: CHECK_QUOTES };
pub(crate) const ROW_BYTES: Limit = Limit { most: 16 * MIB, name: "16 MiB in a row", remedy: CHECK_QUOTES };
/// This and the next two bind a table that is read whole, not one that is streamed.
pub(crate) const ROWS: Limit = Limit { most: 20_000_000, name: "20,000,000 rows", remedy: SAMPLE };
pub(crate) const CELLS: Limit = Limit { most: MOST_CELLS, name: "250,000,000 cells", remedy: SAMPLE };
pub(crate) const TEXT_BYTES: Limit =
    Limit { most: 1024 * MIB, name: "1 GiB of distinct text", remedy: "remove the columns of free text" };
/// For the formats that cannot be read from a stream, and for what is inside a workbook.
pub(crate) const UNPACKED_BYTES: Limit =
    Limit { most: 4096 * MIB, name: "4 GiB unpacked", remedy: "save the table as CSV" };

/// What `packed` compressed bytes may unpack to. Real tables shrink about tenfold.
pub(crate) fn unpacked_from(packed: u64) -> Limit {
    Limit {
        most: packed.saturating_mul(200).max(64 * MIB),
        name: "unpacked size, which is 64 MiB or 200 times the packed size, whichever is more",
        remedy: "if you trust the file, unpack it or save it as plain CSV",
    }
}

impl Limit {
    pub(crate) fn check(self, amount: u64) -> Result<()> {
        if amount <= self.most {
            return Ok(());
        }
        Err(Error::input(format!("this is past the limit of {}; {}", self.name, self.remedy)))
    }
}
