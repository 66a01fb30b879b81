//! Sparse matrices in compressed rows, and their product with a vector.

use granum::Result;
use granum::prelude::*;

/// About how many entries a team should have.
const TEAM_ENTRIES: usize = 2048;
/// The fewest and most rows of a team. Its threads take them in turn.
const TEAM_ROWS: [usize; 2] = [16, 256];
/// The teams that a CPU's thread claims at a time, so that a run of long rows is shared.
const CHUNK: usize = 8;

/// A square matrix on the host. Row `i` has the entries `starts[i]..starts[i + 1]`.
#[derive(Debug, PartialEq)]
pub struct Csr {
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl Csr {
    /// The matrix of these rows of columns and values, which are fewer than 2³² in all.
    pub fn from_rows(rows: impl Iterator<Item = impl Iterator<Item = (usize, f64)>>) -> Self {
        let (mut starts, mut entries) = (vec![0], (Vec::new(), Vec::new()));
        for row in rows {
            entries.extend(row.map(|(column, value)| (column as u32, value)));
            starts.push(entries.0.len().try_into().expect("fewer than 2^32 entries"));
        }
        Self { starts, columns: entries.0, values: entries.1 }
    }

    /// The 27-point Laplacian on a grid of `n`³ points, as in HPCG.
    pub fn poisson(n: usize) -> Self {
        let near = move |i: usize| i.saturating_sub(1)..n.min(i + 2);
        Self::from_rows((0..n.pow(3)).map(|row| {
            let lines =
                near(row / n / n).flat_map(move |i| near(row / n % n).map(move |j| i * n + j));
            let columns = lines.flat_map(move |line| near(row % n).map(move |k| line * n + k));
            columns.map(move |column| (column, if column == row { 26.0 } else { -1.0 }))
        }))
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The root mean square of the rows' lengths, which gives a few long rows their weight.
    fn typical_row_len(&self) -> usize {
        let squares = self.starts.windows(2).map(|ends| ((ends[1] - ends[0]) as usize).pow(2));
        (squares.sum::<usize>() / self.rows().max(1)).isqrt().max(1)
    }
}

/// A [`Csr`] in a space's memory.
pub struct Matrix<M: MemorySpace> {
    starts: View<u32, 1, M>,
    columns: View<u32, 1, M>,
    values: View<f64, 1, M>,
    row_len: usize,
}

impl<M: MemorySpace> Matrix<M> {
    pub fn new(exec: &impl ExecutionSpace<Memory = M>, matrix: &Csr) -> Result<Self> {
        Ok(Self {
            starts: View::from_slice(exec, "starts", &matrix.starts)?,
            columns: View::from_slice(exec, "columns", &matrix.columns)?,
            values: View::from_slice(exec, "values", &matrix.values)?,
            row_len: matrix.typical_row_len(),
        })
    }

    /// `y = A x`: a team for each run of rows, a thread for each row, a lane for each entry.
    pub fn multiply(
        &self,
        exec: &impl ExecutionSpace<Memory = M>,
        y: &mut View<f64, 1, M>,
        x: &View<f64, 1, M>,
    ) -> Result<()> {
        let Self { starts, columns, values, row_len } = self;
        let rows: usize = 1 << (TEAM_ENTRIES / row_len).clamp(TEAM_ROWS[0], TEAM_ROWS[1]).ilog2();
        exec.with_chunk(CHUNK).parallel_for(
            Teams::over(y.chunks_mut(rows), Auto).vector_width_for(*row_len),
            kernel!("spmv", |team, mut y| {
                team.threads().for_each_mut(&mut y, |thread, i, y| {
                    let row = team.rank() * rows + i;
                    let entries = starts[row] as usize..starts[row + 1] as usize;
                    *y = thread.reduce(entries, Sum, |k| values[k] * x[columns[k] as usize]);
                });
            }),
        )
    }
}
