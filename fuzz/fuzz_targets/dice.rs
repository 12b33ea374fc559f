#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    // Showing an error slices the source, so that is tried too.
    downtime::fuzz::dice(input).map_err(|error| error.to_string()).ok();
});
