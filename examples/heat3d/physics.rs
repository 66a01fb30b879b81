//! The heat equation `∂u/∂t = ∇²u` in a periodic unit cube, by explicit Euler steps.
//!
//! Everything is a function of a cell's global index and uses only `+`, `−` and `×`, so the field
//! has the same bits on every backend, however the cube is cut into blocks.

use std::f64::consts::TAU;

use granum::prelude::*;

/// The time step over the squared cell size. Stability needs at most 1/6.
const RATE: f64 = 0.125;
/// The waves of the initial condition along each axis.
const WAVES: [usize; 3] = [1, 1, 2];
/// The temperature that the waves decay to.
const MEAN: f64 = 1.0;

/// A cube of `n³` cells.
#[derive(Clone, Copy, DeviceType)]
pub struct Heat {
    n: usize,
    cell_size: f64,
}

#[device]
impl Heat {
    /// The cube with `n` cells along each axis.
    #[host]
    pub fn new(n: usize) -> Self {
        Self { n, cell_size: 1.0 / n as f64 }
    }

    /// The temperature of a cell at the start.
    pub fn initial(self, cell: [usize; 3]) -> f64 {
        MEAN + self.mode(cell)
    }

    /// How far `u` is from the analytic solution, at a time with this [`decay`](Self::decay).
    pub fn error(self, cell: [usize; 3], u: f64, decay: f64) -> f64 {
        (u - (MEAN + decay * self.mode(cell))).abs()
    }

    /// What a cell adds to the field's digest, which is a wrapping sum.
    pub fn digest(self, [i, j, k]: [usize; 3], u: f64) -> u64 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let position = ((i * self.n + j) * self.n + k) as u64;
        let mixed = (u.to_bits() ^ position.wrapping_mul(ODD)).wrapping_mul(ODD);
        (mixed ^ (mixed >> 32)).wrapping_mul(ODD)
    }

    fn mode(self, cell: [usize; 3]) -> f64 {
        let along =
            |axis: usize| cosine((WAVES[axis] * cell[axis] % self.n) as f64 * self.cell_size);
        along(0) * along(1) * along(2)
    }
}

impl Heat {
    /// The amplitude of the analytic solution's waves after `steps`.
    pub fn decay(self, steps: usize) -> f64 {
        (-RATE * self.phase_sum(2) * steps as f64).exp()
    }

    /// A bound on the error after `steps`, from the scheme's truncation and from rounding.
    pub fn tolerance(self, steps: usize) -> f64 {
        let in_time = (RATE * self.phase_sum(2)).powi(2) / 2.0;
        let one_step = in_time.max(RATE * self.phase_sum(4) / 12.0);
        let (growth, steps) = ((self.decay(1) + one_step).min(1.0), steps as f64);
        steps * one_step * growth.powf(steps - 1.0) + (steps + 10.0) * 1e-14
    }

    /// The sum over the axes of a power of the waves' phase from one cell to the next.
    fn phase_sum(self, power: i32) -> f64 {
        WAVES.iter().map(|&waves| (TAU * waves as f64 * self.cell_size).powi(power)).sum()
    }
}

/// The cosine of 0 to 1 turns, by its Taylor series: devices round their own differently.
#[device]
fn cosine(turns: f64) -> f64 {
    const FACTORS: [f64; 14] = {
        let (mut factors, mut k) = ([0.0; 14], 0);
        while k < factors.len() {
            factors[k] = 1.0 / ((2 * k + 1) * (2 * k + 2)) as f64;
            k += 1;
        }
        factors
    };
    let x = TAU * (turns - 0.5);
    -FACTORS.iter().rev().fold(1.0, |tail, factor| 1.0 - x * x * *factor * tail)
}

/// The indices of a field's cells, which one layer of ghost cells surrounds.
pub fn cells<M: MemorySpace>(field: &View<f64, 3, M>) -> MdRange<3> {
    MdRange::new(field.extents().map(|extent| 1..extent - 1))
}

/// Sets these cells of `next` to those of `u` one step later.
pub fn diffuse<E: ExecutionSpace>(
    exec: &E,
    cells: MdRange<3>,
    next: &mut View<f64, 3, E::Memory>,
    u: ViewRef<'_, f64, 3, E::Memory>,
) -> granum::Result<()> {
    exec.parallel_for(
        cells.over(next),
        kernel!("diffuse", |[i, j, k], next| {
            let around = u[[i - 1, j, k]]
                + u[[i + 1, j, k]]
                + u[[i, j - 1, k]]
                + u[[i, j + 1, k]]
                + u[[i, j, k - 1]]
                + u[[i, j, k + 1]];
            *next = (1.0 - 6.0 * RATE) * u[[i, j, k]] + RATE * around;
        }),
    )
}
