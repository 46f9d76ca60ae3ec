//! Explains a rule in the words of the manual, which is built in.

use lfi_verifier::{Class, Rule};

const WIDTH: usize = 80;

const STRUCTURE: &str = include_str!("../../../../docs/rules.md");
const X86_64: &str = include_str!("../../../../docs/rules-x86_64.md");
const ARM64: &str = include_str!("../../../../docs/rules-arm64.md");

/// Text for a terminal, which is also Markdown.
pub fn page(rule: Rule) -> String {
    let mut blocks = vec![wrap(&format!("{}: {}", rule.name(), rule.why()), "", "")];
    let name = format!("`{}`", rule.name());
    let row = row(STRUCTURE, &name);
    let is_class = Class::ALL.iter().any(|class| class.name() == rule.name());
    let mut advice = vec![wrap(rule.hint(), "Hint: ", "")];
    if row.is_empty() && !is_class {
        advice.extend(section(STRUCTURE, "Fixing refused code"));
    }
    for (heading, passage) in [
        ("The rule (docs/rules.md)", row),
        ("On x86-64 (docs/rules-x86_64.md)", section(X86_64, &name)),
        ("On ARM64 (docs/rules-arm64.md)", section(ARM64, &name)),
        ("What to do", advice),
    ] {
        if !passage.is_empty() {
            blocks.push(format!("## {heading}\n"));
            blocks.extend(passage);
        }
    }
    blocks.join("\n")
}

/// The blocks between a heading and the next.
fn section(markdown: &str, heading: &str) -> Vec<String> {
    (markdown.split("\n\n"))
        .skip_while(|block| block.strip_prefix("## ") != Some(heading))
        .skip(1)
        .take_while(|block| !block.starts_with('#'))
        .map(|block| render(block, |_| true))
        .collect()
}

fn row(markdown: &str, name: &str) -> Vec<String> {
    (markdown.split("\n\n"))
        .filter(|block| block.starts_with("| Rule |"))
        .map(|table| render(table, |term| term == name))
        .filter(|row| !row.is_empty())
        .collect()
}

/// A table's cells are sentences, so its rows become a list. `wants_row` sees their first cells.
fn render(block: &str, wants_row: impl Fn(&str) -> bool) -> String {
    let block = without_links(block.trim_end());
    if block.starts_with("    ") {
        return block + "\n";
    }
    if let Some(items) = block.strip_prefix("- ") {
        return items.split("\n- ").map(|it| wrap(it, "- ", "  ")).collect();
    }
    if !block.starts_with('|') {
        return wrap(&block, "", "");
    }
    let mut rows = block
        .lines()
        .map(|row| row.trim_matches('|').split(" | ").map(str::trim));
    let titles: Vec<_> = rows.next().into_iter().flatten().collect();
    let mut list = String::new();
    for row in rows.skip(1) {
        let cells = titles
            .iter()
            .zip(row.clone())
            .map(|(title, cell)| match *title {
                "" => cell.into(),
                _ => format!("{title}: {cell}"),
            });
        if row.take(1).all(&wants_row) {
            for (index, cell) in cells.enumerate() {
                list += &match index {
                    0 => wrap(&cell, "- ", "  "),
                    _ => wrap(&cell, "  - ", "    "),
                };
            }
        }
    }
    list
}

/// Keeps the text of each `[text](target)`.
fn without_links(mut markdown: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = markdown.split_once("](")
        && let Some((before, text)) = before.rsplit_once('[')
        && let Some((_target, rest)) = after.split_once(')')
    {
        plain.extend([before, text]);
        markdown = rest;
    }
    plain + markdown
}

fn wrap(text: &str, first_indent: &str, indent: &str) -> String {
    let (mut wrapped, mut line) = (String::new(), String::from(first_indent));
    for (index, word) in text.split_whitespace().enumerate() {
        if index > 0 && line.len() + word.len() >= WIDTH {
            wrapped.extend([&line, "\n"]);
            line = indent.into();
        } else if index > 0 {
            line.push(' ');
        }
        line += word;
    }
    wrapped + &line + "\n"
}
