//! What the fuzz targets share. An input's length picks its options, so that any sample is a seed.

#[path = "../../tests/readers/promises.rs"]
mod promises;

use model::Inputs;

pub fn diagnose(bytes: &[u8]) {
    let options =
        ["", "", "pool=2&workload=2", "pool=same&fallbacks=use", "interval=30s&profile=1"];
    let options = Inputs::from_query(options[bytes.len() % options.len()]);
    readers::diagnose(bytes, &options).iter().for_each(promises::of_diagnosis);
    drop(readers::deployed(&[readers::File { name: "", bytes }], &Inputs::default()));
}

pub fn traffic(bytes: &[u8]) {
    let options = [
        "",
        "",
        "unit=counter&step=1s",
        "decimal=comma&dates=day-first",
        "series=all&unit=per-step",
    ];
    let options = Inputs::from_query(options[bytes.len() % options.len()]);
    readers::traffic(bytes, &options).iter().for_each(promises::of_traffic);
}
