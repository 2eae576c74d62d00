use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use towpath_session_model::Text;
use towpath_session_model::json::{self, Json, MAX_DEPTH, TextOr};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    text: Text<'a>,
    any: Json<'a>,
    flag: bool,
    list: Vec<Text<'a>>,
    either: TextOr<'a, Text<'a>>,
    inner: Option<Box<Record<'a>>>,
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        tricky().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((tricky(), inner), 0..4)
                .prop_map(|members| members.into_iter().collect()),
        ]
    })
}

fn tricky() -> impl Strategy<Value = String> {
    r#"["\\{}\[\]:,\n\x00\x1ba é日🚀]{0,40}"#
}

proptest! {
    #![proptest_config(towpath_testkit::seeded(500))]

    #[test]
    fn it_reads_what_serde_json_wrote(text in tricky(), any in any_json(), skipped in any_json(), is_pretty: bool, limit in 0..60_usize) {
        let record = json!({ "a": skipped, "any": any, "text": text });
        let written = if is_pretty { format!("{record:#}") } else { record.to_string() };
        let read: Record = json::parse(written.as_bytes()).unwrap();
        prop_assert_eq!(read.text.decode(), &*text);
        prop_assert_eq!(read.text.head(limit), &text[..text.floor_char_boundary(limit)]);
        prop_assert_eq!(read.any.integer(), any.as_i64());
        prop_assert_eq!(read.any.is_null(), any.is_null());
    }

    #[test]
    fn no_part_of_a_record_is_a_record(any in any_json(), cut: prop::sample::Index) {
        let written = json!({ "skipped": any, "inner": { "any": any } }).to_string();
        prop_assert!(json::parse::<Record>(&written.as_bytes()[..cut.index(written.len())]).is_err());
    }
}

#[test]
fn a_field_of_another_type_reads_as_missing() {
    let record: Record =
        json::parse(br#"{"text":7,"flag":"true","list":{"a":1},"either":{},"inner":[],"any":1}"#)
            .unwrap();
    assert!(record.text.is_empty() && !record.flag && record.list.is_empty());
    assert!(record.either.text.is_empty() && record.either.items.is_empty());
    assert_eq!(record.any.integer(), Some(1));
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    for key in ["skipped", "inner"] {
        let nested = |depth: u32| {
            format!(
                "{}{{}}{}",
                format!("{{\"{key}\":").repeat(depth as usize - 1),
                "}".repeat(depth as usize - 1)
            )
        };
        assert!(json::parse::<Record>(nested(100).as_bytes()).is_ok());
        assert!(json::parse::<serde::de::IgnoredAny>(nested(MAX_DEPTH).as_bytes()).is_ok());
        assert!(json::parse::<serde::de::IgnoredAny>(nested(MAX_DEPTH + 1).as_bytes()).is_err());
    }
}
