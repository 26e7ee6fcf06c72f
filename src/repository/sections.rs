//! Merges git's config by sections. Git adds each new one at the end, where any two edits touch as lines.

/// A header and how many like it came before, and all its lines.
type Section<'a> = ((&'a [u8], usize), &'a [u8]);

fn split(text: &[u8]) -> Vec<Section<'_>> {
    let (mut starts, mut at) = (vec![0], 0);
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        starts.extend((at > 0 && line.starts_with(b"[") && !text[..at].ends_with(b"\\\n")).then_some(at));
        at += line.len();
    }
    starts.push(text.len());
    let mut sections: Vec<Section> = Vec::new();
    for lines in starts.windows(2).map(|ends| &text[ends[0]..ends[1]]) {
        let header = lines.split(|byte| *byte == b'\n').next().unwrap_or(lines);
        sections.push(((header, sections.iter().filter(|own| own.0.0 == header).count()), lines));
    }
    sections
}

/// `None` if both sides have changed one section. One that `theirs` brings back goes to the end.
pub fn merge(texts: [&[u8]; 3]) -> Option<Vec<u8>> {
    const LARGEST: usize = 1 << 18;
    texts.iter().all(|text| text.ends_with(b"\n") && text.len() <= LARGEST).then_some(())?;
    let [base, ours, theirs] = texts.map(split);
    let only_theirs = theirs.iter().filter(|section| ours.iter().all(|own| own.0 != section.0));
    let mut merged = Vec::new();
    for (key, _) in ours.iter().chain(only_theirs) {
        let [base, ours, theirs] =
            [&base, &ours, &theirs].map(|side| side.iter().find(|own| own.0 == *key).map(|own| own.1));
        let lines = if ours == base { theirs } else { (theirs == base || theirs == ours).then_some(ours)? };
        merged.extend(lines.unwrap_or_default());
    }
    Some(merged)
}
