//! `score` and `cv`.

use crate::support::{Folder, assert_has, shop};

#[test]
fn score_prints_the_contracts_fields_and_groups_by_a_column_that_the_model_ignores() {
    let folder = Folder::with_shop();
    let score = folder.json("score shop.slab shop.csv --by grade");
    for field in ["rows", "log_likelihood", "rmse", "mae", "crps", "coverage_90"] {
        assert!(score[field].is_number() && score["groups"][1][field].is_number(), "{field}");
    }
    assert_eq!(score["groups"][0]["name"], "-1");
    assert_has(&folder.run("score shop.slab shop.csv --by region"), &["150 rows", "rmse", "west"]);
    folder.refuses("score shop.slab shop.csv --by regoin", &["region"]);
    folder.write("new.csv", shop(20).replace("sales", "other"));
    folder.refuses("score shop.slab new.csv", &["sales"]);
}

#[test]
fn cv_scores_every_row_once() {
    let folder = Folder::with_shop();
    let found = folder.json("cv shop.csv --target grade --ignore sales --folds 2 --effort quick");
    assert!(
        found["rows"] == 150 && found["folds"][1]["rows"] == 75 && found["auc"].as_f64() > Some(0.95),
        "{found}"
    );
    folder.refuses("cv shop.csv --target sales --folds 1", &["--folds"]);
    folder.refuses("cv shop.csv --target sales --group region", &["3 groups"]);
    let rolled =
        folder.json("cv shop.csv --target sales --ignore grade --order decoy --group region --method kernel");
    assert_eq!(rolled["rows"], 125);
}
