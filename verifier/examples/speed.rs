//! `speed LFI-VERIFY FILE...` measures how fast one core checks each file's text: in the pass alone,
//! as a loader runs it, and in the whole command, which also starts and reads the file.

use lfi_verifier::{Host, Policy, check_text, read_layout};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 21;

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn time_pass(file: &[u8]) -> f64 {
    let layout = read_layout(file).expect("a file is refused");
    let mut text = layout.text_in(file).to_vec();
    text.resize(layout.text_pages_size(), 0);
    let mut map = vec![1; layout.map_size()];
    let (host, policy) = (Host::default(), Policy::default());
    seconds(|| {
        _ = check_text(&layout, &mut text, &mut map, host, policy).expect("a file is refused")
    })
}

/// The median, and the range of the middle half.
fn speeds(megabytes: f64, mut times: Vec<f64>) -> String {
    times.sort_by(f64::total_cmp);
    let [low, median, high] = [3, 2, 1].map(|quarter| megabytes / times[ROUNDS * quarter / 4]);
    format!("{median:.0} ({low:.0} to {high:.0})")
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (command, paths) = arguments.split_first().expect("no command is named");
    let files: Vec<_> = (paths
        .iter()
        .map(|path| std::fs::read(path).expect("cannot read a file")))
    .collect();
    let mut times = vec![(Vec::new(), Vec::new()); files.len()];
    // Each round takes every file in turn, so that neither the caches nor the branch predictor learn one.
    for _ in 0..ROUNDS {
        for ((path, file), (pass, whole)) in paths.iter().zip(&files).zip(&mut times) {
            pass.push(time_pass(file));
            let run = || Command::new(command).arg(path).status();
            whole.push(seconds(|| {
                assert!(run().is_ok_and(|status| status.success()))
            }));
        }
    }
    println!("| File | Text | The pass, MB/s | The command, MB/s |\n| --- | ---: | ---: | ---: |");
    for ((path, file), (pass, whole)) in paths.iter().zip(&files).zip(times) {
        let megabytes = f64::from(read_layout(file).unwrap().text().file_size) / 1e6;
        let [pass, whole] = [pass, whole].map(|times| speeds(megabytes, times));
        println!("| {path} | {megabytes:.1} MB | {pass} | {whole} |");
    }
}
