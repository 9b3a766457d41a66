//! JSON for serde's types.
//!
//! Not by `serde_json`: its `impl PartialEq<Value>` for every number would keep rustc from inferring
//! `assert_eq!(numbers, [])` in each crate that depends on kernite.

use serde::Serialize;
use serde::de::DeserializeOwned;
use struson::reader::{JsonReader, JsonStreamReader, ReaderError, SyntaxErrorKind};
use struson::serde::DeserializerError;
use struson::writer::{JsonStreamWriter, JsonWriter};

pub(crate) fn to_string(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    let mut writer = JsonStreamWriter::new(&mut bytes);
    writer.serialize_value(value).expect("strings and finite numbers are valid JSON");
    writer.finish_document().expect("a `Vec` takes any bytes");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

pub(crate) fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, DeserializerError> {
    let mut reader = JsonStreamReader::new(text.as_bytes());
    let value = reader.deserialize_next()?;
    Ok(reader.consume_trailing_whitespace().map(|()| value)?)
}

/// Whether `error` comes of `text` ending too soon, be it in the middle of a word.
pub(crate) fn is_truncated(text: &str, error: &DeserializerError) -> bool {
    let DeserializerError::ReaderError(ReaderError::SyntaxError(error)) = error else {
        return false;
    };
    let rest = error.location.data_pos.and_then(|position| text.get(position as usize..));
    let is_at_end = rest.is_some_and(|rest| !rest.contains(['}', ']', ',']));
    match error.kind {
        SyntaxErrorKind::IncompleteDocument => true,
        SyntaxErrorKind::TrailingData => false,
        _ => is_at_end && text.trim_start().starts_with('{'),
    }
}
