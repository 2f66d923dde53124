//! A total is a row that adds up.

use super::*;

fn rows(text: &str, options: &ReadOptions) -> usize {
    batches(text, options).unwrap().iter().map(Table::rows).sum()
}

#[test]
fn a_row_called_total_is_skipped_only_if_it_adds_up() {
    let plain = ReadOptions::default();
    let start = "firm,sold,price\nArco,10,1.5\nBora,32,2.5\n";
    for (end, expected) in [
        ("Total,42,4", 2),
        ("TOTAL:,42,2.26", 2),
        ("Total,42,2\nGrand total,42,2", 2),
        ("Total,17,2", 3),
        ("Total,,", 3),
        ("Total,42,4\nTotal,7,3", 4),
        ("Total,5,1\nArco,3,1\nTotal,50,6", 5),
    ] {
        assert_eq!(rows(&format!("{start}{end}\n"), &plain), expected, "{end}");
    }
    assert_eq!(rows("firm,sold\nTotal,4\n", &plain), 1);
    assert_eq!(rows("year,sold\n2020,4\n2021,6\nTotal,5\n", &plain), 2, "a word cannot be a year");
    assert_eq!(rows("firm;sold\nArco;1.200,5\nBora;0,5\nSumme;1.201\n", &plain), 2);
    assert_noticed(
        &read(format!("{start}Total,17,2\n")),
        "does not add up, so it is data; if it is not, pass --last-row 3",
    );
}

#[test]
fn sums_run_through_batches_and_start_again_at_a_header() {
    let section =
        |rows: usize| format!("firm,sold\n{}Total,{}\n", "Arco,2.5\n".repeat(rows), 2.5 * rows as f64);
    let text = section(9000) + &section(4096) + &section(3);
    assert_eq!(rows(&text, &ReadOptions::default()), 13_099);
    assert_eq!(read(&text).rows(), 13_099);
}

#[test]
fn the_model_or_the_user_can_say_that_a_total_is_data() {
    let text = "firm,sold\nArco,2\n,\nBora,3\nTotal,5\nSource: ledger,\n";
    let table = read(text);
    assert_eq!(table.rows(), 2);
    assert_noticed(&table, "totals (line 5); to read that as data, pass --last-row 5");
    let to_end = ReadOptions { last_row: Some(5), ..Default::default() };
    assert_eq!(shown(&read_with(text, &to_end).unwrap()), "firm[Arco||Bora|Total] sold#[2||3|5]");
    assert_eq!(rows(text, &ReadOptions { total_is_data: true, ..Default::default() }), 3);
}

#[test]
fn an_empty_line_in_one_column_is_told_and_can_be_kept() {
    assert_noticed(&batches("x\n\n", &ReadOptions::default()).unwrap()[0], "--last-row 2");
    assert_noticed(&read("x\n1\n\n3\n"), "(line 3); to read that as data, pass --last-row 4");
    let options = ReadOptions { last_row: Some(4), ..Default::default() };
    assert_eq!(shown(&read_with("x\n1\n\n3\n", &options).unwrap()), "x#[1||3]");
}
