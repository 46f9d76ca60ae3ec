//! A file that is cut short gets no verdict.

use crate::assemble::ARCHITECTURES;
use lfi_verifier::{Error, verify};

#[test]
fn every_truncation_is_unusable() {
    for architecture in ARCHITECTURES {
        let file = architecture.assemble("trap; section SHT_RELA, 0, 0");
        assert_eq!(verify(&file), Ok(()));
        for size in 0..file.len() {
            assert!(
                matches!(verify(&file[..size]), Err(Error::Unusable(_))),
                "{size}"
            );
        }
    }
}
