//! Bad usage and bad files get exit code 2, a message that names the cause, and no lost work.

use crate::support::*;

#[test]
fn bad_usage_names_the_cause() {
    let folder = Folder::with_shop();
    folder.refuses("fit shop.csv", &["--target"]);
    folder.refuses("fit shop.csv --target sale", &["\"sale\"", "\"sales\""]);
    folder.refuses("fit shop.csv --target sales --effort quik", &["\"quick\""]);
    folder.refuses("fit shop.csv --target sales --time -1", &["--time", "above 0"]);
    folder.refuses("fit shop.csv --target sales --ignor id", &["--ignore"]);
    folder.refuses("fit nowhere.csv --target sales", &["nowhere.csv"]);
    folder.refuses("predict shop.slab shop.csv --level 95", &["--level", "95"]);
    folder.refuses("predict shop.slab shop.csv --carry ib", &["\"ib\"", "\"id\""]);
    assert_has(&folder.run("--help"), &["fit", "predict"]);
}

#[test]
fn bad_files_name_the_place() {
    let folder = Folder::with_shop();
    folder.write("infinite.csv", shop(30).replacen("6.180", "inf", 1));
    folder.refuses("fit infinite.csv --target sales", &["infinite.csv", "line 3", "\"size\""]);
    folder.write("short.csv", shop(9));
    folder.refuses("fit short.csv --target sales", &["at least 10"]);
    folder.write("narrow.csv", "region,decoy\nnorth,0.5\n");
    folder.refuses("predict shop.slab narrow.csv", &["\"size\""]);
    folder.write("cut.slab", &folder.read("shop.slab")[..2000]);
    folder.refuses("inspect cut.slab", &["cut.slab", "truncated"]);
    folder.refuses("predict shop.csv shop.slab", &["shop.csv", "not a slabnet model"]);
}

#[test]
fn a_failure_leaves_every_file_as_it_was() {
    let folder = Folder::with_shop();
    folder.write("new.csv", shop(5000) + "1,large,north,0.5,-1,7\n");
    folder.write("out.csv", "earlier");
    let files = || folder.files().into_iter().map(|name| (folder.read(&name), name)).collect::<Vec<_>>();
    let before = files();
    folder.refuses("fit shop.csv --target sales --out ./shop.csv", &["is an input"]);
    folder.refuses("predict shop.slab shop.csv --out shop.slab", &["is an input"]);
    folder.refuses("fit shop.csv --target sails", &["sails"]);
    folder.refuses("predict shop.slab new.csv --mean-only --out out.csv", &["line 5002", "\"large\""]);
    let (_, stderr) = folder.exits(2, "fit shop.csv --target sales --out nowhere/model.slab");
    assert_eq!(stderr.lines().count(), 1, "it must fail before the fit starts: {stderr}");
    assert!(files() == before);
}
