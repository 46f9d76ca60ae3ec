use lfi_rewriter::{Architecture, Error, Level, Mode, Options};

pub fn rewrite(architecture: Architecture, level: Level, assembly: &[u8]) -> Result<String, Error> {
    rewrite_in(Mode::Full, architecture, level, assembly)
}

pub fn rewrite_in(
    mode: Mode,
    architecture: Architecture,
    level: Level,
    assembly: &[u8],
) -> Result<String, Error> {
    let options = Options {
        architecture,
        mode,
        level,
        file_name: "in.s",
        line_markers: false,
        llvm_mc: None,
    };
    lfi_rewriter::rewrite(assembly, options)
}
