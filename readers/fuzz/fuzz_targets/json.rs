#![no_main]

// The wrapping keeps every mutation on the JSON reader's path.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    readers_fuzz::traffic(&[b"{\"response\":", bytes, b"}"].concat());
});
