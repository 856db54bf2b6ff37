//! Leaves out of a shader the functions and constants that it does not reach, which would cost compile time.

use sluice_base::prelude::*;

/// The declarations at module scope. Each ends with a line that closes it.
fn declarations(text: &str) -> Vec<&str> {
    let (mut found, mut start, mut end, mut depth) = (Vec::new(), 0, 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        depth += line.bytes().map(|byte| i32::from(byte == b'{') - i32::from(byte == b'}')).sum::<i32>();
        if depth == 0 && matches!(line.trim_ascii_end().bytes().last(), Some(b'}' | b';')) {
            found.push(text.get(start..end).unwrap_or_default());
            start = end;
        }
    }
    found
}

fn words(text: &str) -> impl Iterator<Item = &[u8]> {
    text.as_bytes()
        .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
        .filter(|word| !word.is_empty())
}

pub(super) fn prune(text: &str) -> String {
    let declarations = declarations(text);
    // The name of each that nothing is known to need. The entry point starts with its attributes.
    let mut unreached: Vec<Option<&[u8]>> = (declarations.iter())
        .map(|text| words(text).nth(1).filter(|_| text.starts_with("fn ") || text.starts_with("const ")))
        .collect();
    let mut due: Vec<usize> = (0..declarations.len()).filter(|at| unreached[*at].is_none()).collect();
    while let Some(at) = due.pop() {
        for word in words(declarations[at]) {
            if let Some(needed) = unreached.iter().position(|name| *name == Some(word)) {
                unreached[needed] = None;
                due.push(needed);
            }
        }
    }
    declarations.into_iter().zip(unreached).filter(|(_, name)| name.is_none()).map(|(text, _)| text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_entry_point_reaches_stays() {
        let kept = "const N = 2;\nfn inner() {\nconst M = N;\n}\nvar<private> v: u32;\n@compute\nfn main() { inner(); }\n";
        let text = format!(
            "const M2 = 1;\nfn inner_2() {{ spare(); }}\n{kept}fn spare() {{\nif (true) {{\n}}\n}}\n"
        );
        assert_eq!(prune(&text), kept);
    }
}
