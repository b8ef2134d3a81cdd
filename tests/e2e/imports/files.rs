//! Files as people save them, and files that are broken.

use super::*;

#[test]
fn line_ends_byte_order_marks_and_the_case_of_extensions_make_no_difference() {
    let mail = "From: ana@example.org\nTo: bo@example.org\nDate: Wed, 4 Mar 2026 09:30:00 +0100\nSubject: Café\n\nTen.\n\n> Is it?\n";
    let line = |id| format!("{}\n", source(id, "Café", &["user:bo"]));
    let files = [
        ("a.md", "---\ndate: 2026-03-04\n---\n# Café\n\nIt opens\nat six.\n".to_owned()),
        ("b é.txt", "One.\n\nTwo.\n".to_owned()),
        ("c.html", "<title>C</title><pre>é\nb</pre>\n".to_owned()),
        ("d.eml", mail.to_owned()),
        ("e.mbox", format!("From a\n{}\nFrom a\n{}", mail.replace("Ten", "Six"), mail.replace("Ten", "Two"))),
        ("f.jsonl", line("one") + &line("two")),
    ];
    let importer = Importer::new("a földer");
    let mut created = Vec::new();
    for (start, end, upper) in [("", "\n", false), ("\u{FEFF}", "\r\n", false), ("", "\r", false), ("", "\n", true)] {
        for (name, content) in &files {
            let (stem, extension) = name.split_once('.').unwrap();
            importer.write(name, format!("{start}{}", content.replace('\n', end)));
            if upper {
                importer.rename(name, &format!("{stem}.{}", extension.to_uppercase()));
            }
        }
        let report = importer.import("", &ALL);
        assert_eq!(report["files_read"], files.len());
        created.push((changes(&report), report["files_renamed"].as_u64().unwrap()));
    }
    assert_eq!(created, [(11, 0), (0, 0), (0, 0), (3, 3)], "only the documents' `url` follows their names");
}

/// A PDF whose one page draws a form that draws itself.
fn endless_pdf() -> String {
    let resources = "/Resources << /XObject << /X 4 0 R >> >>";
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".to_owned(),
        format!("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] {resources} /Contents 4 0 R >>"),
        format!("<< /Subtype /Form {resources} /Length 5 >>\nstream\n/X Do\nendstream"),
    ];
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}xref\n0 5\n{table}trailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len())
}

#[test]
fn a_file_that_breaks_a_parser_fails_alone_and_one_without_text_is_reported() {
    let importer = Importer::new("drive");
    importer.write("a.pdf", endless_pdf());
    importer.write("b.pdf", endless_pdf().replace("/X Do", "q Q q"));
    importer.write("c.docx", "not a zip");
    importer.write("d.html", "<h1>Fine</h1><p>Words.");
    for _ in 0..2 {
        let report = importer.refused("", &ALL);
        assert_eq!((noted(&report, "failed"), noted(&report, "no_text")), (vec!["a.pdf", "c.docx"], vec!["b.pdf"]));
    }
    assert!(importer.sees(BO, "file:drive/d.html"));
}

#[test]
fn nothing_outside_an_archive_or_a_folder_is_read() {
    let importer = Importer::new("drive");
    let files = [("../up.md", "Up."), ("/root.md", "Root."), ("in/a.md", "In."), ("more.zip", "PK")];
    importer.write("files.zip", zip(&files.map(|(name, content)| (name, content.to_owned()))));
    let report = importer.refused("files.zip", &ALL);
    assert_eq!(
        (noted(&report, "failed"), noted(&report, "not_read")),
        (vec!["../up.md", "/root.md"], vec!["more.zip"])
    );
    assert_eq!((changes(&report), importer.sees(BO, "file:files/in/a.md")), (1, true));

    // The size that the archive's directory declares for its one entry.
    let mut bomb = zip(&[("a.md", "A.".into())]);
    let entry = bomb.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    importer.write("bomb.zip", bomb);
    assert!(mentions(&importer.refused("bomb.zip", &ALL), "expands"));

    #[cfg(unix)]
    {
        importer.write("linked/a.md", "Own.");
        std::os::unix::fs::symlink(importer.write("secret.md", "Secret."), importer.folder.join("linked/b.md"))
            .unwrap();
        assert_eq!(noted(&importer.import("linked", &ALL), "not_read"), ["b.md"]);
    }
}
