#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Showing an error slices the source, so that is tried too.
    downtime::fuzz::catalogue(input).map_err(|error| error.to_string()).ok();
});
