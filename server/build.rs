//! Builds the page's WebAssembly, and lists it with the other assets for the server to embed.
//!
//! With `POOLTUNE_NO_WASM` set, as under Clippy, the WebAssembly is left out, which is much
//! quicker. The page then works as it does without JavaScript.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-unknown-unknown";
/// Each build's profile, Cargo's other arguments, and the modules that it makes.
const BUILDS: [(&str, &[&str], &[&str]); 2] = [
    ("page", &["--package", "app", "--features", "hydrate"], &["page"]),
    ("workers", &["--package", "workers"], &["planner", "readers"]),
];
const SOURCES: [&str; 9] = [
    "app",
    "model/src",
    "model/Cargo.toml",
    "readers/src",
    "readers/Cargo.toml",
    "public",
    "style",
    "Cargo.toml",
    "Cargo.lock",
];

struct Asset {
    name: String,
    bytes: Vec<u8>,
}

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    println!("cargo::rerun-if-env-changed=POOLTUNE_NO_WASM");

    let mut assets = files_in(&root.join("public"))?;
    let sheets: Vec<_> = files_in(&root.join("style"))?.into_iter().map(|s| s.bytes).collect();
    assets.push(Asset { name: "style.css".to_owned(), bytes: sheets.concat() });
    if ["POOLTUNE_NO_WASM", "CLIPPY_ARGS"].iter().all(|name| env::var_os(name).is_none()) {
        for (profile, arguments, modules) in BUILDS {
            let built = compile(&root, &out, profile, arguments)?;
            for module in modules {
                assets.extend(bind(&built, module, &out)?);
            }
        }
    }
    Ok(fs::write(out.join("assets.rs"), table(&assets, &out)?)?)
}

/// In the order of their names.
fn files_in(folder: &Path) -> Result<Vec<Asset>> {
    let mut assets = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if [".css", ".js", ".svg", ".wasm"].iter().any(|ending| name.ends_with(ending)) {
            assets.push(Asset { name, bytes: fs::read(entry.path())? });
        }
    }
    assets.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(assets)
}

/// Returns the folder of the modules. The server's profiles share it, inside Cargo's target folder.
fn compile(root: &Path, out: &Path, profile: &str, arguments: &[&str]) -> Result<PathBuf> {
    let target = out.ancestors().nth(4).ok_or("OUT_DIR is not in a target folder")?.join("wasm");
    let mut cargo = cargo_with_target(root)?;
    // These are meant for the server's own target.
    for name in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(name);
    }
    cargo.current_dir(root).args(["build", "--locked", "--bins"]).args(arguments);
    cargo.args(["--target", TARGET, "--profile", profile]);
    if !cargo.arg("--target-dir").arg(&target).status()?.success() {
        return Err("the page's WebAssembly did not build".into());
    }
    Ok(target.join(TARGET).join(profile))
}

fn cargo_with_target(root: &Path) -> Result<Command> {
    let libraries = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?;
    if Path::new(String::from_utf8(libraries.stdout)?.trim()).is_dir() {
        return Ok(Command::new(env::var("CARGO")?));
    }
    let script = root.join("scripts/wasm-toolchain");
    let found = Command::new(script).stderr(Stdio::inherit()).output().ok();
    let found = found.filter(|found| found.status.success());
    let found = found.ok_or(format!("run `rustup target add {TARGET}`, and build again"))?;
    let program = PathBuf::from(String::from_utf8(found.stdout)?.trim());
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = program.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&path));
    let mut cargo = Command::new(&program);
    cargo.env("PATH", env::join_paths(folders)?).env_remove("RUSTC").env_remove("RUSTC_WRAPPER");
    Ok(cargo)
}

/// A module and its JavaScript glue.
fn bind(built: &Path, module: &str, out: &Path) -> Result<Vec<Asset>> {
    let folder = out.join(module);
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(built.join(module).with_extension("wasm"))
        .web(true)?
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(&folder)?;
    files_in(&folder)
}

/// Rust source that embeds each asset, plain and compressed, and names their version.
fn table(assets: &[Asset], out: &Path) -> Result<String> {
    let is_release = env::var("PROFILE")? == "release";
    let (mut rows, mut version) = (String::new(), DefaultHasher::new());
    for Asset { name, bytes } in assets {
        (name, bytes).hash(&mut version);
        let [plain, gzip, brotli] = ["plain", "gz", "br"].map(|e| out.join(format!("{name}.{e}")));
        // The plain copy is written last, so that it vouches for the others.
        if fs::read(&plain).ok().as_ref() != Some(bytes) {
            fs::write(&gzip, gzipped(bytes)?)?;
            fs::write(&brotli, brotlied(bytes, if is_release { 11 } else { 1 })?)?;
            fs::write(&plain, bytes)?;
        }
        rows += &format!(
            "Asset {{ name: {name:?}, plain: include_bytes!({plain:?}), \
             gzip: include_bytes!({gzip:?}), brotli: include_bytes!({brotli:?}) }},\n"
        );
    }
    let version = version.finish();
    Ok(format!("const VERSION: &str = \"{version:016x}\";\nstatic ASSETS: &[Asset] = &[{rows}];\n"))
}

/// Browsers ask for nothing better over plain HTTP, and Zopfli is 4% smaller than `gzip -9`.
fn gzipped(bytes: &[u8]) -> Result<Vec<u8>> {
    let options = zopfli::Options { iteration_count: 3.try_into()?, ..Default::default() };
    let mut compressed = Vec::new();
    zopfli::compress(options, zopfli::Format::Gzip, bytes, &mut compressed)?;
    Ok(compressed)
}

fn brotlied(mut bytes: &[u8], quality: i32) -> Result<Vec<u8>> {
    let options = brotli::enc::BrotliEncoderParams { quality, ..Default::default() };
    let mut compressed = Vec::new();
    brotli::BrotliCompress(&mut bytes, &mut compressed, &options)?;
    Ok(compressed)
}
