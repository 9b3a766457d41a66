//! The saved form of a snapshot. Whatever is read is checked, so the rest of the crate trusts it.

use super::data::{KernelEntry, Snapshot};
use crate::json;
use crate::text::printable;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const FORMAT: &str = "kernite-profile";
/// Goes up when an older reader would misread a file. Readers ignore keys that they do not know.
const VERSION: u64 = 1;
/// The length of the longest text that is read as a snapshot.
pub const MAX_SNAPSHOT_BYTES: usize = 64 << 20;

/// Why a text could not be read as a [`Snapshot`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// It ends too soon.
    #[error("the snapshot is truncated or empty")]
    Truncated,
    /// It is something else, for this reason.
    #[error("not a kernite snapshot: {0}")]
    NotASnapshot(String),
    /// It is of this version, which a later release wrote.
    #[error(
        "the snapshot is of version {0}, newer than the version {VERSION} that this kernite reads"
    )]
    NewerVersion(u64),
    /// It is longer than 64 MiB.
    #[error("the snapshot is larger than the limit of {} MiB", MAX_SNAPSHOT_BYTES >> 20)]
    TooLarge,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format: String,
    version: u64,
    unoptimised: bool,
    kernels: Vec<KernelEntry>,
}

/// The part of a [`Document`] that every version shares.
#[derive(Deserialize)]
#[serde(expecting = "an object with a format and a version")]
struct Header {
    format: String,
    version: u64,
}

impl Snapshot {
    /// The snapshot as versioned JSON.
    pub fn to_json(&self) -> String {
        json::to_string(self)
    }

    /// Reads what [`Self::to_json`] wrote.
    ///
    /// # Errors
    /// If the text is truncated, not a snapshot, of a newer version or longer than 64 MiB.
    pub fn from_json(json: &str) -> Result<Snapshot, SnapshotError> {
        if json.len() > MAX_SNAPSHOT_BYTES {
            return Err(SnapshotError::TooLarge);
        }
        // A newer file may have any shape, so its version is read first.
        parse::<Header>(json)?.check()?;
        parse::<Document>(json)?.try_into()
    }
}

fn parse<T: de::DeserializeOwned>(text: &str) -> Result<T, SnapshotError> {
    json::from_str(text).map_err(|error| match json::is_truncated(text, &error) {
        true => SnapshotError::Truncated,
        false => not_a_snapshot(&error.to_string()),
    })
}

/// The reason may quote the file, so it is cut short and escaped.
fn not_a_snapshot(reason: &str) -> SnapshotError {
    SnapshotError::NotASnapshot(printable(&reason[..reason.floor_char_boundary(300)]))
}

impl Header {
    fn check(&self) -> Result<(), SnapshotError> {
        match self.version {
            _ if self.format != FORMAT => {
                Err(not_a_snapshot(&format!("its format is {:?}", self.format)))
            }
            0 => Err(not_a_snapshot("there is no version 0")),
            1..=VERSION => Ok(()),
            newer => Err(SnapshotError::NewerVersion(newer)),
        }
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { kernels, unoptimised } = self.clone();
        let format = FORMAT.to_owned();
        Document { format, version: VERSION, unoptimised, kernels }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Document::deserialize(deserializer)?.try_into().map_err(de::Error::custom)
    }
}

impl TryFrom<Document> for Snapshot {
    type Error = SnapshotError;

    fn try_from(document: Document) -> Result<Self, SnapshotError> {
        let Document { format, version, unoptimised, kernels } = document;
        Header { format, version }.check()?;
        let snapshot = Self { kernels, unoptimised };
        if let Some((kernel, device)) = snapshot.rows().find(|(_, d)| !d.figures.is_consistent()) {
            let (kernel, device) = (&kernel.name, &device.name);
            return Err(not_a_snapshot(&format!("the figures of {kernel} on {device} disagree")));
        }
        Ok(snapshot)
    }
}
