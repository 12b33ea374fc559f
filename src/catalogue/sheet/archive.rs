//! The zip archive that a workbook is.

use std::fmt::Display;
use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::unreadable;
use crate::error::{Error, Result};

const MOST_UNPACKED_BYTES: u64 = 256 << 20;
/// Parts that `calamine` holds whole, in many times their size, and how many MiB each may have.
const HELD_WHOLE: [(&str, u64); 2] = [("sharedstrings.xml", 64), ("styles.xml", 8)];

pub struct Archive<'a> {
    pub file: &'a str,
    pub bytes: &'a [u8],
    zip: ZipArchive<Cursor<&'a [u8]>>,
}

pub fn damaged(file: &str, cause: impl Display) -> Error {
    unreadable(file, cause).hint("it is damaged, or is no workbook; save the list as .xlsx, .ods or CSV")
}

impl<'a> Archive<'a> {
    /// Unpacks it once without keeping anything, since the sizes that an archive states need not be true.
    pub fn open(file: &'a str, bytes: &'a [u8]) -> Result<Self> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|cause| damaged(file, cause))?;
        let mut room = MOST_UNPACKED_BYTES;
        for index in 0..zip.len() {
            let member = zip.by_index(index).map_err(|cause| damaged(file, cause))?;
            let name = member.name().map_err(|cause| damaged(file, cause))?.to_lowercase();
            let size = std::io::copy(&mut member.take(room + 1), &mut std::io::sink())
                .map_err(|cause| damaged(file, cause))?;
            room = room.checked_sub(size).ok_or_else(|| {
                Error::new(format!("{file} unpacks to more than 256 MiB, which is the limit"))
                    .hint("save the list alone as CSV")
            })?;
            if let Some((part, most)) = HELD_WHOLE.iter().find(|(part, most)| name.ends_with(part) && size > most << 20)
            {
                return Err(Error::new(format!("{file} has more than {most} MiB in its {part}, which is the limit"))
                    .hint("save the list alone as CSV"));
            }
        }
        Ok(Archive { file, bytes, zip })
    }

    pub fn has(&self, member: &str) -> bool {
        self.zip.index_for_name(member).is_some()
    }

    pub fn member(&mut self, name: &str) -> Result<impl Read> {
        let file = self.file;
        self.zip.by_name(name).map_err(|cause| damaged(file, cause))
    }
}
