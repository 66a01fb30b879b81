//! Vectors, and the periodic box that the atoms move in.

use std::ops::{Add, Mul, Sub};

use granum::prelude::*;

/// Atoms in a unit of volume.
pub const DENSITY: f64 = 0.8442;
/// The atoms of one cube of the face-centred lattice.
const BASIS: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]];

/// The alignment lets a GPU fetch one in two loads.
#[derive(Clone, Copy, Debug, DeviceType)]
#[repr(C, align(32))]
pub struct Vector(pub [f64; 3]);

#[device]
impl Vector {
    pub fn norm2(self) -> f64 {
        let [x, y, z] = self.0;
        x.mul_add(x, y.mul_add(y, z * z))
    }
}

#[device]
impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] + other.0[axis]))
    }
}

#[device]
impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] - other.0[axis]))
    }
}

#[device]
impl Mul<f64> for Vector {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] * factor))
    }
}

/// A periodic cube that holds `cubes`³ cubes of the lattice.
#[derive(Clone, Copy, DeviceType)]
pub struct Domain {
    cubes: usize,
    pub side: f64,
    inverse_side: f64,
}

#[device]
impl Domain {
    #[host]
    pub fn new(cubes: usize) -> Self {
        let side = cubes as f64 * (BASIS.len() as f64 / DENSITY).cbrt();
        Self { cubes, side, inverse_side: side.recip() }
    }

    #[host]
    pub fn atoms(&self) -> usize {
        self.cubes.saturating_pow(3).saturating_mul(BASIS.len())
    }

    /// The place of an atom in the lattice.
    pub fn site(&self, atom: usize) -> Vector {
        let (cube, n) = (atom / 4, self.cubes);
        let corner = Vector([(cube % n) as f64, (cube / n % n) as f64, (cube / n / n) as f64]);
        (corner + Vector(BASIS[atom % 4])) * (self.side / n as f64)
    }

    /// The image of a position that lies in the box.
    pub fn wrap(&self, x: Vector) -> Vector {
        let wrap = |x: f64| x - self.side * (x * self.inverse_side).floor();
        Vector(std::array::from_fn(|axis| wrap(x.0[axis])))
    }

    /// The shortest image of a distance along one axis.
    pub fn shortest(&self, distance: f64) -> f64 {
        (distance * self.inverse_side).round_ties_even().mul_add(-self.side, distance)
    }

    /// The shortest way to `a` from an image of `b`.
    pub fn separation(&self, a: Vector, b: Vector) -> Vector {
        Vector(std::array::from_fn(|axis| self.shortest(a.0[axis] - b.0[axis])))
    }
}
