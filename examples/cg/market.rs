//! Matrix Market files. `sprs` reads the entries, and this says what is wrong where it cannot.

use std::fmt::Write;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use sprs::io::read_matrix_market_from_bufread;
use sprs::{CsMat, TriMat};

use crate::sparse::Csr;

const GZIP: [u8; 2] = [0x1f, 0x8b];
/// How far a file's rounding may set an entry apart from its mirror image, relative to the diagonal.
const ASYMMETRY: f64 = 1e-10;

/// The symmetric matrix with a positive diagonal that a file holds.
pub fn parse(mut bytes: Vec<u8>) -> Result<Csr> {
    if bytes.starts_with(&GZIP) {
        let packed = std::mem::take(&mut bytes);
        MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes).context("it is damaged gzip")?;
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let banner = Banner::parse(lines.next().context("it is empty")?.1)?;
    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));

    let (number, line) = lines.next().context("it has no line with the matrix's size")?;
    let size: Result<Vec<usize>, _> = line.split_whitespace().map(str::parse).collect();
    let Ok(&[rows, columns, count]) = size.as_deref() else {
        bail!("line {number} should be `ROWS COLUMNS ENTRIES`, but is `{line:.60}`");
    };
    ensure!(rows == columns, "the matrix is not square: it is {rows} by {columns}");
    ensure!(rows > 0, "the matrix has no rows");
    let lines: Vec<_> = lines.collect();
    ensure!(
        lines.len() == count,
        "line {number} promises {count} entries, but {} follow",
        lines.len()
    );
    ensure!(count < 1 << 31, "it has 2^31 entries or more");
    ensure!(
        count >= rows,
        "the matrix is not positive definite: {count} entries cannot fill {rows} rows' diagonal"
    );

    let entries = banner.entries(&lines)?;
    let mut whole = TriMat::new((rows, rows));
    for ((&value, (i, j)), (number, line)) in entries.triplet_iter().zip(lines) {
        ensure!(
            i < rows && j < rows,
            "line {number} is outside the {rows} by {rows} matrix: `{line:.60}`"
        );
        ensure!(value.is_finite(), "line {number} has a value that is not finite: `{line:.60}`");
        whole.add_triplet(i, j, value);
        if banner.is_triangle && i != j {
            whole.add_triplet(j, i, value);
        }
    }
    // This adds up entries that repeat, as assembly leaves them.
    let matrix: CsMat<f64> = whole.to_csr();
    let has = |side| entries.triplet_iter().any(|(_, (i, j))| i.cmp(&j) as i8 == side);
    ensure!(
        !(banner.is_triangle && matrix.nnz() < whole.nnz() && has(-1) && has(1)),
        "it says `symmetric`, but has both triangles; remove one, or say `general`"
    );
    check(&matrix)?;
    let rows = matrix.outer_iterator().map(|row| row.into_raw_storage());
    Ok(Csr::from_rows(
        rows.map(|(columns, values)| columns.iter().copied().zip(values.iter().copied())),
    ))
}

/// What the first line says.
struct Banner {
    /// Entries have no value, and stand for 1.
    is_pattern: bool,
    /// Each entry stands for its mirror image too.
    is_triangle: bool,
}

impl Banner {
    fn parse(line: &str) -> Result<Self> {
        let lower = line.to_lowercase();
        let words: Vec<_> = lower.split_whitespace().collect();
        let ["%%matrixmarket", "matrix", format, field, symmetry] = words[..] else {
            bail!(
                "it should start like `%%MatrixMarket matrix coordinate real general`, not with \
                 {:?}; an archive other than plain gzip must be unpacked first",
                format!("{line:.60}")
            );
        };
        ensure!(format == "coordinate", "its format is `{format}`, and only `coordinate` is read");
        ensure!(
            ["real", "double", "integer", "pattern"].contains(&field),
            "its values are `{field}`, and only `real`, `integer` and `pattern` are read"
        );
        ensure!(
            ["general", "symmetric", "hermitian"].contains(&symmetry),
            "the matrix is `{symmetry}`, and conjugate gradients need a symmetric one"
        );
        Ok(Self { is_pattern: field == "pattern", is_triangle: symmetry != "general" })
    }

    /// An entry for each numbered line. The matrix is boundless, as `sprs` panics on one outside.
    fn entries(&self, lines: &[(usize, &str)]) -> Result<TriMat<f64>> {
        let (value, form) = if self.is_pattern { (" 1", "") } else { ("", " VALUE") };
        let mut text = String::from("%%MatrixMarket matrix coordinate real general\n");
        writeln!(text, "{0} {0} {1}", usize::MAX, lines.len())?;
        lines.iter().try_for_each(|(_, line)| writeln!(text, "{line}{value}"))?;
        let mut unread = text.as_bytes();
        read_matrix_market_from_bufread(&mut unread).or_else(|_| {
            let later = unread.iter().filter(|&&byte| byte == b'\n').count();
            let (number, line) = lines[lines.len() - 1 - later];
            bail!("line {number} should be `ROW COLUMN{form}`, counted from 1, but is `{line:.60}`")
        })
    }
}

/// Tests what a positive definite matrix needs, as far as single entries show it.
fn check(matrix: &CsMat<f64>) -> Result<()> {
    let at = |i, j| matrix.get(i, j).copied().unwrap_or(0.0);
    let diagonal: Vec<_> = (0..matrix.rows()).map(|i| at(i, i)).collect();
    if let Some((row, value)) = (1..).zip(&diagonal).find(|(_, value)| **value <= 0.0) {
        bail!("the matrix is not positive definite: row {row} has {value} on the diagonal");
    }
    for (&value, (i, j)) in matrix {
        let (mirrored, scale) = (at(j, i), diagonal[i].sqrt() * diagonal[j].sqrt());
        let place = (i + 1, j + 1);
        ensure!(
            (value - mirrored).abs() <= ASYMMETRY * scale,
            "the matrix is not symmetric: it has {value} at {place:?}, but {mirrored} opposite"
        );
        ensure!(
            i == j || value.abs() < scale,
            "the matrix is not positive definite: {value} at {place:?} is too large for its diagonal"
        );
    }
    Ok(())
}
