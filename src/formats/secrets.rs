//! Taking passwords and queries out of text that an error is to quote, since errors end up in logs.

use sluice_base::prelude::*;

/// `text` without the user, password, query and fragment of any URL in it.
pub(super) fn without_secrets(text: &str) -> String {
    let mut clean = String::new();
    for word in text.split_inclusive(' ') {
        let (scheme, rest) = word.split_at_checked(end_of(word, "//").unwrap_or(0)).unwrap_or_default();
        let authority = rest.split('/').next().unwrap_or(rest);
        // A query may hold a whole URL, or an @ of its own.
        let host = authority.split(['?', '#']).next().and_then(|authority| authority.rfind('@'));
        let public = [scheme, rest.get(host.map_or(0, |at| at + 1)..).unwrap_or_default()].concat();
        clean += public.split(['?', '#']).next().unwrap_or_default();
        if word.ends_with(' ') && !clean.ends_with(' ') {
            clean.push(' ');
        }
    }
    clean
}

/// Where the first `mark` in `text` ends. The library's search for a string adds a kilobyte to the download.
pub(super) fn end_of(text: &str, mark: &str) -> Option<usize> {
    text.as_bytes().windows(mark.len()).position(|bytes| bytes == mark.as_bytes()).map(|at| at + mark.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_keeps_its_host_and_path() {
        for (text, clean) in [
            ("https://me:pw@a.test:8/m@2/x.bin?token=1#key", "https://a.test:8/m@2/x.bin"),
            ("me:pw@a.test/x", "a.test/x"),
            ("http://a.test?mail=me@b.test", "http://a.test"),
            ("x.bin?next=https://b.test/y", "x.bin"),
            ("sending to http://a.test/x?sig=1 failed:  twice", "sending to http://a.test/x failed:  twice"),
            ("C:\\models\\é.bin", "C:\\models\\é.bin"),
        ] {
            assert_eq!(without_secrets(text), clean);
        }
    }

    #[test]
    fn no_mangled_password_or_query_gets_through() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut junk = |marks: &str| -> String {
            (0..random.usize(..9)).filter_map(|_| random.choice(marks.chars().collect::<Vec<_>>())).collect()
        };
        for _ in 0..5000 {
            let (password, query) = (junk("Sé:@%&=)'"), junk("Sé:@%&=)'/?#\n"));
            let text = format!("at https://me:{password}@a.test/x?{query} and //a.test?{query}");
            assert_eq!(without_secrets(&text), "at https://a.test/x and //a.test");
        }
    }
}
