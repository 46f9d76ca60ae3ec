//! The rewriter, on any bytes.

use crate::digest;
use lfi_rewriter::{Architecture, Level, Mode, Options, rewrite};

/// Three bytes can become twelve statements, each with a line marker.
const MOST_GROWTH: usize = 200;

pub fn check(architecture: Architecture, input: &[u8]) -> bool {
    let choices = digest(input);
    let options = Options {
        architecture,
        mode: if choices.is_multiple_of(5) {
            Mode::Stores
        } else {
            Mode::Full
        },
        level: Level::ALL[(choices % 7).min(3)],
        file_name: "in.s",
        line_markers: choices.is_multiple_of(3),
        llvm_mc: None,
    };
    match rewrite(input, options) {
        Ok(output) => {
            assert!(output.len() <= MOST_GROWTH * (input.len() + 1), "{output}");
            // Each hash table has its own seed.
            if choices.is_multiple_of(8) {
                assert_eq!(rewrite(input, options).unwrap(), output);
            }
            true
        }
        Err(error) => {
            let message = error.to_string();
            assert!(!message.contains(char::is_control), "{message:?}");
            let lines = input.split(|byte| b"\r\n".contains(byte)).count();
            let may_have_line_markers = input.windows(2).any(|pair| pair == b" \"");
            assert!(
                may_have_line_markers || (1..=lines).contains(&(error.line as usize)),
                "{message}"
            );
            false
        }
    }
}
