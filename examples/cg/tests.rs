use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

const BANNER: &str = "%%MatrixMarket matrix coordinate";

fn parse(rest: &str) -> Result<Csr> {
    market::parse(format!("{BANNER} {rest}").into())
}

#[test]
fn definite_matrices_are_solved_and_others_refused() -> Result<()> {
    with_backend!(|exec| run(exec, &Csr::poisson(5)))?;
    let indefinite = parse("real symmetric\n3 3 6\n1 1 3\n2 2 3\n3 3 3\n2 1 -2\n3 1 -2\n3 2 -2")?;
    let error = with_backend!(|exec| run(exec, &indefinite)).unwrap_err();
    assert!(error.to_string().contains("not positive definite"), "{error}");
    Ok(())
}

#[test]
fn the_forms_of_a_file_give_one_matrix() -> Result<()> {
    let expected = Csr {
        starts: vec![0, 2, 4],
        columns: vec![0, 1, 0, 1],
        values: vec![4.0, -1.0, -1.0, 2.0],
    };
    let plain = format!("{BANNER} real symmetric\n2 2 3\n1 1 4.0\n2 1 -1e0\n2 2 2\n");
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(plain.as_bytes())?;
    let files = [
        gzip.finish()?,
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).into(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("{BANNER}  INTEGER Symmetric\n% note\n\n 2\t2 3\n2 2 2\n\n% more\n1 2 -1\n1 1 +4")
            .into(),
        format!("{BANNER} real general\n2 2 5\n1 1 3\n1 2 -1\n2 1 -1\n2 2 2\n1 1 1\n").into(),
    ];
    for file in files {
        assert_eq!(market::parse(file)?, expected);
    }
    assert_eq!(parse("pattern general\n2 2 2\n1 1\n2 2")?.values, [1.0, 1.0]);
    Ok(())
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    for (rest, cause) in [
        ("real general", "no line with the matrix's size"),
        ("real", "should start like"),
        ("complex general\n1 1 1\n1 1 1 0", "`complex`"),
        ("real skew-symmetric\n1 1 0", "`skew-symmetric`"),
        ("real general\n2 3 0", "not square"),
        ("real general\n1 1 99999999999\n1 1 1", "promises 99999999999 entries, but 1 follow"),
        ("real general\n2 2 2\n1 1 1,5\n2 2 1", "line 3 should be `ROW COLUMN VALUE`"),
        ("real general\n2 2 2\n1 1 1\n\n0 0 1", "line 5 should be"),
        ("real general\n1 1 1\n2 1 1", "line 3 is outside"),
        ("real general\n1 1 1\n1 1 nan", "not finite"),
        ("real general\n1 1 1\n1 1 -2", "row 1 has -2 on the diagonal"),
        ("real general\n2 2 3\n1 1 2\n2 2 2\n2 1 1", "not symmetric"),
        ("real symmetric\n2 2 4\n1 1 9\n2 2 9\n2 1 1\n1 2 1", "both triangles"),
        ("pattern symmetric\n2 2 3\n1 1\n2 2\n2 1", "not positive definite"),
    ] {
        let error = parse(rest).unwrap_err().to_string();
        assert!(error.contains(cause), "{rest}: {error}");
    }
}
