use std::fs;

use pollster::block_on;
use towpath_prompt_state::{Record, StateLog};

use super::*;

const FIRST_FORMAT: &str = "{\"type\":\"prompt_state_cleared\"}\n{\"type\":\"prompt_state\",\"section\":\"s\",\"state\":{\"é\":[true,1.5,\"\\u0001\"]}}\n";

#[test]
fn a_log_cut_at_any_byte_loads_and_goes_on() {
    let home = Home::new();
    for (length, filler) in
        (0..=FIRST_FORMAT.len()).flat_map(|length| [(length, ""), (length, "\0\0")])
    {
        let torn = [&FIRST_FORMAT.as_bytes()[..length], filler.as_bytes()].concat();
        let log = JsonlLog::new(home.file("log", &torn));
        let mut expected = block_on(log.load()).unwrap();
        assert_eq!(
            expected.len(),
            FIRST_FORMAT.match_indices('\n').filter(|(end, _)| *end <= length).count()
        );
        block_on(log.append(&Record::Cleared)).unwrap();
        expected.push(Record::Cleared);
        assert_eq!(block_on(log.load()).unwrap(), expected);
        assert!(fs::read(home.path().join("log")).unwrap().starts_with(&torn));
    }
}

#[test]
fn other_lines_are_passed_over_and_a_damaged_record_is_an_error() {
    let home = Home::new();
    let load = |text: &str| block_on(JsonlLog::new(home.file("log", text)).load());
    assert_eq!(
        load("{\"type\":\"user\",\"text\":\"prompt_state\"}\r\n\n[\"prompt_state\"]\nnot json\n")
            .unwrap(),
        []
    );
    assert_eq!(load(&format!("\u{FEFF}{}", FIRST_FORMAT.replace('\n', "\r\n"))).unwrap().len(), 2);
    for damaged in [r#"{"type":"prompt_state","section":7}"#, r#"{"type":"prompt_state",,}"#] {
        assert!(
            load(&format!("\n{damaged}\n"))
                .unwrap_err()
                .to_string()
                .contains("log: line 2 is damaged")
        );
    }
}
