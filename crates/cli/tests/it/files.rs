//! The way a table is saved does not change its predictions.

use crate::support::{Folder, shop};

#[test]
fn a_table_saved_another_way_gives_the_same_predictions() {
    let folder = Folder::with_shop();
    let expected = folder.run("predict shop.slab shop.csv");
    let european = shop(150).replace(',', ";").replace('.', ",").replace("north", " North ");
    let titled = format!("\u{feff}Sales by shop\n\n{european};;;;;\n").replace('\n', "\r\n");
    folder.write("saved.txt", titled.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    folder.run("fit saved.txt --target sales --effort quick --ignore grade --out saved.slab");
    assert_eq!(folder.run("predict saved.slab shop.csv"), expected);
    assert_eq!(folder.run("predict shop.slab saved.txt"), expected);
}
