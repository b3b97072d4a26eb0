//! Refuses a TDMS file of NI's LabVIEW, DAQmx or FlexLogger, and says how to convert it.
//!
//! No crate reads the format safely. tedium 0.2, tdms-rs 2.0 and tdms 0.3 each lose or mix up the values of
//! valid files without an error, as where one channel pauses while the others go on.

use pozzolan_sdk::Error;

/// Whether a file starts with the tag of a TDMS file, or with that of the index which NI writes beside it.
/// The tag is followed by 32 bits of flags, of which the upper ones are 0 and so are not text.
pub fn recognises(start: &[u8]) -> bool {
    matches!(start, [b'T', b'D', b'S', b'm' | b'h', _, _, 0, 0, ..])
}

pub fn refusal() -> Error {
    Error::new("it is an NI TDMS file, which cannot be read directly").help(
        "save it as xlsx with NI's free TDM Excel Add-In, or convert it in Python with npTDMS: \
         `TdmsFile('test.tdms')['GROUP'].as_dataframe().to_csv('test.csv', index=False)`",
    )
}
