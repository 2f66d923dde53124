//! One table saved in many ways reads the same.

use super::*;
use crate::category_key;

const CLEAN: &str =
    "café,size,when,price\nSão Tomé,1.5,2024-01-31,1200.5\nZürich,,2024-02-01,-3\nSão Tomé,20,2024-02-02,7\n";

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
}

#[test]
fn every_way_of_saving_gives_the_same_table() {
    let expected = "café[São Tomé|Zürich|São Tomé] size#[1.5||20] when@[2024-01-31|2024-02-01|2024-02-02] \
                    price#[1200.5|-3|7]";
    let header = CLEAN.lines().next().unwrap();
    let label =
        |number: usize, name: &str| if number == 0 { name.to_owned() } else { (9 - number).to_string() };
    let texts = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\r\n") + "\u{1a}",
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', ";").replace("1200.5", "1.200,50 €").replace("1.5", "1,5"),
        CLEAN.replace("1200.5", "\"$1,200.50\"").replace(",-3", ",($3)").replace(",,", ",NA,"),
        CLEAN.replace("2024-01-31", "31/01/2024").replace("2024-02-01", "01/02/2024"),
        CLEAN.replace("São Tomé,20", " SA\u{303}O  TOME\u{301} ,20"),
        format!("\u{feff}{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("Sales, final\n\n# exported today\n{CLEAN}\n,,,\n   \nSource: the shop\n"),
        format!("Sales,,,\nExported:,2024-03-01,,\n,,,\nPlace,Facts,,\n{CLEAN}Total,21.5,,1204.5\n"),
        format!("```csv\n{CLEAN}```\n"),
        CLEAN.replace("Zürich", &format!("{header}\nZürich")),
        format!("Sales\n{}", CLEAN.replace("Zürich", &format!("\nSales\n{header}\nZürich"))),
        CLEAN.replacen('\n', "\n,kg,,EUR\n", 1),
        each_line(|_, line| format!("{line},")),
        each_line(|number, line| format!("{line}{}", if number > 0 { "," } else { "" })),
        each_line(|_, line| format!("\"{}\"", line.replace(',', "\" , \""))),
        each_line(|_, line| format!("  \"{}\" ", line.replace(',', "\"   \""))),
        each_line(|number, line| format!("{},{line}", label(number, ""))),
        each_line(|number, line| format!("{},{line}", label(number, "Unnamed: 0"))),
        each_line(|number, line| if number == 0 { line.to_owned() } else { format!("\"{number}\",{line}") }),
    ];
    for text in &texts {
        let table =
            read_with(text, &ReadOptions::default()).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(shown(&table), expected, "{text}");
        let predicted = batches(text, &after_fit(&read(CLEAN))).unwrap();
        // Here it is for the model to say which spellings are one.
        assert!(
            category_key(expected).starts_with(&category_key(&shown(&predicted[0])))
                && predicted[0].columns().len() == 3,
            "{text}"
        );
    }
    let wide =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let encoded = [
        wide(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes),
        wide(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(CLEAN).0.into_owned(),
        [gzip(&CLEAN[..20]), gzip(&CLEAN[20..])].concat(),
    ];
    for bytes in encoded {
        assert_eq!(shown(&read(&bytes)), expected, "{bytes:?}");
    }
    assert!(read(CLEAN).notices().is_empty());
    for (unmarked, label) in
        [(wide(CLEAN, u16::to_le_bytes), "utf-16le"), (wide(CLEAN, u16::to_be_bytes), "utf-16be")]
    {
        assert_refused(read_with(&unmarked, &ReadOptions::default()), &["--encoding", label]);
        let options = ReadOptions { encoding: Some(label.into()), ..Default::default() };
        assert_eq!(shown(&read_with(unmarked, &options).unwrap()), expected);
    }
}

#[test]
fn what_is_skipped_or_renamed_is_told() {
    let table = read("Report\n,x,x,x.1\n0,1,2,3\n,,,\n1,4,5,6\n,Total,,\n");
    assert_eq!(shown(&table), "x#[1|4] x.2#[2|5] x.1#[3|6]");
    for part in
        ["above the table (line 1)", "empty cells (line 4)", "totals (line 6)", "row labels", "\"x.2\""]
    {
        assert_noticed(&table, part);
    }
    assert_eq!(table.locate(1).rsplit(", ").next(), Some("line 5"));
}

#[test]
fn rows_that_only_resemble_clutter_are_kept() {
    assert_eq!(shown(&read("g,x\nTotal,1\nMen,2\nTotal,3\n")), "g[Total|Men|Total] x#[1|2|3]");
    assert_eq!(shown(&read("g,x,y\n#1,1,2\nNew York,,\n")), "g[#1|New York] x#[1|] y#[2|]");
    assert_eq!(shown(&read("# of rooms,x\n1,2\n")), "# of rooms#[1] x#[2]");
    assert_eq!(shown(&read("x\n1\n\"\"\n\n3\n")), "x#[1||3]");
    assert_eq!(shown(&read(",x\n2024-01-01,1\n2024-01-02,2\n")), "column 1@[2024-01-01|2024-01-02] x#[1|2]");
    assert_eq!(shown(&read("size,x\n\"5\" disk,1\n3\" nail,2\n")), "size[\"5\" disk|3\" nail] x#[1|2]");
    assert_eq!(shown(&read("t,x\n\"a \\\"b\\\"\",1\n\"c:\\\",2\n")), "t[a \"b\"|c:\\] x#[1|2]");
}

#[test]
fn a_row_may_stop_short_only_of_columns_that_are_empty() {
    let table = read("a;b;c\n1;2;\n3;4\n");
    assert_eq!(shown(&table), "a#[1|3] b#[2|4] c#[|]");
    assert_noticed(&table, "from line 3");
    assert_refused(read_with("a;b;c\n3;4\n", &ReadOptions::default()), &["line 2", "2 cells"]);
}

#[test]
fn a_stray_word_does_not_make_the_first_row_a_header() {
    let text = format!("3,oops,88.6,2\n{}", "1,5,90.5,4\n".repeat(20));
    assert_refused(read_with(text, &ReadOptions::default()), &["line 1, column \"column 2\""]);
}

#[test]
fn a_header_is_told_from_a_row_of_data() {
    let names = |text: &str| read(text).columns().iter().map(Column::name).collect::<Vec<_>>().join(",");
    assert_eq!(names("3,?,audi\n1,164,bmw\n2,150,audi\n"), "column 1,column 2,column 3");
    assert_eq!(names("a,x\nb,y\na,y\nb,x\n"), "column 1,column 2");
    assert_eq!(names("colour,shape\nred,box\nred,ball\n"), "colour,shape");
    assert_eq!(names("land,2019,2020\nPeru,5,7\nChad,4,1\n"), "land,2019,2020");
    assert_eq!(names("0,1,2\n0.5,7,1\n0.2,3,0\n"), "0,1,2");
    assert_eq!(names("850,852,fat\n2.5,2.6,22\n2.7,2.9,40\n"), "850,852,fat");
    assert_eq!(names("# x y z\n1 2 3\n4 5 6\n"), "x,y,z");
    let forced =
        |header| shown(&read_with("7,9\n1,2\n", &ReadOptions { header, ..Default::default() }).unwrap());
    assert_eq!(forced(Some(true)), "7#[1] 9#[2]");
    assert_eq!(forced(None), "column 1#[7|1] column 2#[9|2]");
    let options = ReadOptions { header: Some(false), ..Default::default() };
    assert_eq!(shown(&read_with("a,b\nc,d\n", &options).unwrap()), "column 1[a|c] column 2[b|d]");
}

#[test]
fn the_encoding_is_chosen_at_the_first_accent_however_late() {
    let text = format!("word,x\n{}été à Montréal,2\n", "plain,1\n".repeat(50_000));
    let table = read(encoding_rs::WINDOWS_1252.encode(&text).0);
    assert_eq!(table.columns()[0].cell(50_000), "été à Montréal");
    assert_noticed(&table, "--encoding");
    let options = ReadOptions { encoding: Some("shift_jis".into()), ..Default::default() };
    assert_eq!(
        shown(&read_with(encoding_rs::SHIFT_JIS.encode("表,x\n東,1\n").0, &options).unwrap()),
        "表[東] x#[1]"
    );
}

#[test]
fn comments_above_the_header_are_skipped_however_many() {
    let remarks = [
        "#",
        "# remark 7: words, and \"more",
        "#key,\"open",
        "## a;b;c;d;e",
        "% note",
        "// 1,2,3",
        "!Series_title\tx",
        "",
    ];
    for separator in [",", "\t", ";", " "] {
        let table = "site,height,flow\nA,2.5,94\nB,8.25,685\nA,3.5,219\n".replace(',', separator);
        let described = "#Site,Height,Flow\n#STRING,NUMBER,NUMBER\n#1,1,1\n".replace(',', separator);
        let mut preambles = vec![described, "# a,b,c\n".replace(',', separator).repeat(300)];
        preambles.extend(
            [1, 8, 72, 30_000]
                .map(|count| remarks.iter().cycle().take(count).map(|it| format!("{it}\n")).collect()),
        );
        for preamble in preambles {
            let (text, start) = (format!("{preamble}{table}"), &preamble[..preamble.len().min(200)]);
            let found =
                read_with(&text, &ReadOptions::default()).unwrap_or_else(|error| panic!("{start}{error}"));
            assert_eq!(shown(&found), "site[A|B|A] height#[2.5|8.25|3.5] flow#[94|685|219]", "{start}");
            assert_eq!(batches(&text, &after_fit(&found)).unwrap()[0].rows(), 3);
        }
    }
}

#[test]
fn a_header_or_data_may_start_as_comments_do() {
    let remarks = "# made today\n".repeat(50);
    assert_eq!(shown(&read(format!("{remarks}# x y\n1 2\n3 4\n"))), "x#[1|3] y#[2|4]");
    assert_eq!(shown(&read(format!("{remarks}#CHROM\tPOS\nX\t2\nY\t4\n"))), "#CHROM[X|Y] POS#[2|4]");
    assert_eq!(shown(&read(format!("{remarks}1,2\n4,3\n"))), "column 1#[1|4] column 2#[2|3]");
    assert_eq!(shown(&read("% fat,y\n1,2\n3,4\n")), "% fat#[1|3] y#[2|4]");
    let marked =
        |mark: &str| (0..500).fold("#id,y\n".to_owned(), |text, n| text + &format!("{mark}{n},{n}.5\n"));
    assert_eq!(read(marked("#")).rows(), 500);
    assert_refused(read_with(marked("# "), &ReadOptions::default()), &["--header-row"]);
}

#[test]
fn a_number_with_a_plus_after_it_is_a_bound() {
    let with = |bound: &str| {
        read(column_of((0..60).map(|n| if n == 9 { bound.into() } else { (n % 3).to_string() })))
    };
    let (plus, sign) = (with("3+"), with(">=3"));
    assert_eq!(
        (plus.columns()[1].values(), plus.columns()[1].kind()),
        (sign.columns()[1].values(), Kind::Number)
    );
    assert_eq!(shown(&read("x,y\n1,A+\n3+,B+\n2,A+\n3+,B+\n3+,A+\n")), "x[1|3+|2|3+|3+] y[A+|B+|A+|B+|A+]");
}

#[test]
fn times_keep_their_offset_if_they_have_only_one() {
    let unit = |last: &str| {
        let times = (0..40_000).map(|n| format!("2024-01-31 10:{:02}-03:30", n % 60));
        read(column_of(times.chain([last.to_owned()]))).columns()[1].unit().to_owned()
    };
    assert_eq!([unit("20240201T101500-0330"), unit("2024-07-01 10:00-02:30")], ["UTC-03:30", "UTC"]);
    assert_eq!(crate::units::offset_of("UTC-03:30"), Some(-12_600));
}
