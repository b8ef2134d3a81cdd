//! Builders of test files.

use std::io::{Cursor, Write};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Seeded random sequences of the pieces.
pub fn scrambles(pieces: &[&str], count: u64) -> Vec<String> {
    let scramble = |seed| {
        let mut random = StdRng::seed_from_u64(seed);
        (0..random.random_range(0..16)).map(|_| *pieces.choose(&mut random).unwrap()).collect()
    };
    (0..count).map(scramble).collect()
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An Office relationships part, with the ids `r0`, `r1` and so on.
pub fn relationships(links: &[(&str, &str)]) -> String {
    let link = |(id, (kind, target)): (usize, &(&str, &str))| {
        format!(r#"<Relationship Id="r{id}" Type="http://example.org/{kind}" Target="{target}"/>"#)
    };
    format!("<Relationships>{}</Relationships>", links.iter().enumerate().map(link).collect::<String>())
}

/// A PDF with one line of text on each page.
pub fn pdf(pages: &[&str]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 600 800] >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>".to_owned(),
    ];
    for words in pages {
        let (resources, content) = ("<< /Font << /F1 3 0 R >> >>", format!("BT /F1 12 Tf 50 700 Td ({words}) Tj ET"));
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /Resources {resources} /Contents {} 0 R >>",
            objects.len() + 2
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n")
        .into_bytes()
}
