use lfi_rewriter::{Architecture, Error, Level, Options};

pub fn rewrite(architecture: Architecture, level: Level, assembly: &[u8]) -> Result<String, Error> {
    let options = Options {
        architecture,
        level,
        file_name: "in.s",
        line_markers: false,
        llvm_mc: None,
    };
    lfi_rewriter::rewrite(assembly, options)
}
