//! The demo.

use crate::harness::*;

#[test]
fn the_demo_shows_the_restricted_answer_to_one_reader_until_it_is_revoked() {
    let home = tempfile::tempdir().unwrap();
    let story = cli(home.path(), &["demo"]);
    let answers: Vec<&str> = story.split("\n\n").filter(|part| part.contains("\n  - ")).collect();
    assert_eq!(
        answers.iter().map(|answer| answer.contains("credit line")).collect::<Vec<_>>(),
        [true, false, false, false]
    );
    assert!(answers[2].contains("retool") && !answers[2].contains("chat:purchasing"), "{story}");
    assert!(cli(home.path(), &["recall", "--as", "user:tomas", "电池库存"]).contains("苏州仓库"));
    assert!(cli_error(home.path(), &["demo"]).contains("not empty"));
}
