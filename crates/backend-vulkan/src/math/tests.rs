//! Holds each function to one unit in the last place of the correctly rounded result, and to C's
//! special cases: natively, and on the device with the feature `device-tests`.

use granum::ir::{Operation, Program, Scalar, Statement};
use granum::language::Entry;
use granum::lower::{Grid, lower};
use granum::prelude::*;
use rand::{Rng, SeedableRng, rngs::StdRng};

use crate::Floats;

const SEED: u64 = 0x6772_616e;

/// Random arguments of each kind. `GRANUM_TEST_SAMPLES` asks for more.
fn samples() -> usize {
    std::env::var("GRANUM_TEST_SAMPLES").map_or(4000, |count| count.parse().expect("a number"))
}

/// Lowers `kernel` for a device that fuses nothing, and checks that the library replaced it all.
fn lowered<K: Kernel<(usize,)>>(_: K) -> Program {
    let target = super::target(32, Floats::default());
    let program = lower("maths", Entry::of::<_, K>(), Grid::Range(1), &target).unwrap();
    Statement::walk(&program.body, &mut |statement| {
        assert!(!matches!(
            statement,
            Statement::Let(_, Operation::Math(..) | Operation::MulAdd(..))
        ));
    });
    program
}

#[cfg(feature = "device-tests")]
fn on_device<A: Plain, F: Plain>(
    arguments: &[A],
    function: impl Kernel<(A,), Output = F>,
) -> Vec<F> {
    let exec = crate::Vulkan::new(0).unwrap();
    let input = View::from_slice(&exec, "arguments", arguments).unwrap();
    let mut output = View::zeros(&exec, "results", [arguments.len()]).unwrap();
    exec.parallel_for(&mut output, kernel!(|i, result| *result = function.call(input[i]))).unwrap();
    output.to_vec().unwrap()
}

macro_rules! suite {
    ($module:ident, $float:ident, $bits:ident, $hardest_reduction:expr) => {
        mod $module {
            use super::*;
            use crate::math::$module::functions;
            type F = $float;

            fn edges() -> Vec<F> {
                use std::$float::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI, SQRT_2};
                let (overflow, underflow) =
                    (F::MAX_EXP, F::MIN_EXP - F::MANTISSA_DIGITS as i32 - 1);
                let limits = [overflow, overflow + 1, F::MIN_EXP, underflow].map(|e| e as F);
                let plain =
                    [0.0, 0.5, 1.0, 2.0, 3.0, 10.0, 27.0, 1e3, FRAC_PI_4, FRAC_PI_2, PI, SQRT_2];
                let extreme = [F::EPSILON, F::MIN_POSITIVE, F::MAX, F::NAN, $hardest_reduction];
                (plain.into_iter().chain(extreme).chain(limits).chain(limits.map(|e| e * LN_2)))
                    .flat_map(|x| [x.next_down(), x, x.next_up()])
                    .flat_map(|x| [x, -x])
                    .collect()
            }

            /// Every pair of edges; then any bits, moderate sizes, neighbours of 1 and of multiples
            /// of π/2, and powers that barely stay finite.
            pub fn arguments() -> Vec<(F, F)> {
                let (edges, rng) = (edges(), &mut StdRng::seed_from_u64(SEED));
                let mut pairs: Vec<_> =
                    edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))).collect();
                let sized = |rng: &mut StdRng, exponents: std::ops::Range<i32>| {
                    rng.random_range::<F, _>(-2.0..2.0) * (rng.random_range(exponents) as F).exp2()
                };
                for _ in 0..samples() {
                    let bases = [sized(rng, -3..3).abs(), 1.0 + sized(rng, -50..0)];
                    let quarter_turns = sized(rng, 0..40).round() as f64;
                    pairs.extend([
                        (F::from_bits(rng.random()), F::from_bits(rng.random())),
                        (sized(rng, -60..12), sized(rng, -60..12)),
                        (sized(rng, -1..1), sized(rng, -1..1)),
                        (sized(rng, 0..10), sized(rng, 0..6).round()),
                        ((quarter_turns * std::f64::consts::FRAC_PI_2) as F, 1.0),
                    ]);
                    pairs.extend(bases.map(|x| (x, sized(rng, -1..0) * F::MAX.ln() / x.ln())));
                }
                pairs
            }

            /// How many floats apart; endless between different signs or kinds.
            fn distance(a: F, b: F) -> $bits {
                match (a.is_nan(), b.is_nan()) {
                    (true, true) => 0,
                    (false, false) => a.to_bits().abs_diff(b.to_bits()),
                    _ => $bits::MAX,
                }
            }

            pub fn check(name: &str, arguments: &[(F, F)], found: &[F], exact: fn(F, F) -> F) {
                assert_eq!(arguments.len(), found.len());
                let special = |x: F| x == 0.0 || !x.is_finite();
                let mut misrounded = 0;
                for (&(x, y), &found) in arguments.iter().zip(found) {
                    let expected = exact(x, y);
                    let allowed = (name != "fmod" && !special(x)).into();
                    let off = distance(found, expected);
                    assert!(off <= allowed, "{name}({x:e}, {y:e}) = {found:e}, not {expected:e}");
                    misrounded += off;
                }
                let share = misrounded as f64 / found.len() as f64;
                println!("{name} {}: {:.3}% misrounded", stringify!($float), 100.0 * share);
                assert!(share < 0.05, "{name} is misrounded in {share} of the cases");
            }

            /// Triples in which the product and the addend often cancel, tie or underflow.
            pub fn fused_arguments() -> Vec<[F; 3]> {
                let (edges, rng) = (edges(), &mut StdRng::seed_from_u64(SEED));
                let triples = arguments().into_iter().flat_map(|(a, b)| {
                    let near = a * b * (rng.random_range(-110..110) as F).exp2();
                    let half_place = (a * b - (a * b).next_down()) / 2.0;
                    let edge = edges[rng.random_range(0..edges.len())];
                    [-(a * b), near, -near, half_place, edge].map(|c| [a, b, c])
                });
                triples.collect()
            }

            pub fn check_fused([a, b, c]: [F; 3], found: F) {
                assert_eq!(distance(found, a.mul_add(b, c)), 0, "{a:e} × {b:e} + {c:e}: {found:e}");
            }

            #[test]
            fn software_mul_add_is_exact() {
                let arguments = fused_arguments();
                for &[a, b, c] in &arguments {
                    check_fused([a, b, c], functions::mul_add(a, b, c));
                }
                #[cfg(feature = "device-tests")]
                {
                    let mut arguments = arguments;
                    // Zero and endless products are left to the device, which may flush.
                    arguments.retain(|x| {
                        x[..2].iter().all(|factor| *factor != 0.0 && factor.is_finite())
                    });
                    let fused = kernel!(|x: [F; 3]| functions::mul_add(x[0], x[1], x[2]));
                    let found = on_device(&arguments, fused);
                    arguments.into_iter().zip(found).for_each(|(x, found)| check_fused(x, found));
                }
            }

            #[test]
            #[cfg(feature = "device-tests")]
            fn rounding_to_integers_is_exact_at_every_size() {
                let halves = (0..60).map(|power| (1_u64 << power) as F + 0.5);
                let numbers = arguments().into_iter().map(|pair| pair.0).chain(halves);
                let numbers: Vec<_> =
                    numbers.filter(|x| !x.is_subnormal()).flat_map(|x| [x, -x]).collect();
                let round = kernel!(|x: F| [x.floor(), x.ceil(), x.trunc(), x.round_ties_even()]);
                for (&x, found) in numbers.iter().zip(on_device(&numbers, round)) {
                    let expected = [x.floor(), x.ceil(), x.trunc(), x.round_ties_even()];
                    let exact = found.iter().zip(expected).all(|(&a, b)| distance(a, b) == 0);
                    assert!(exact, "{x:e} rounds to {found:?}");
                }
            }

            cases!($float);
        }
    };
}

/// Each function, as Granum's, as a kernel calls it, and correctly rounded in each precision.
macro_rules! cases {
    ($float:ident) => {
        cases! { $float:
            exp(x) exp f_expf f_exp,
            exp2(x) exp2 f_exp2f f_exp2,
            expm1(x) exp_m1 f_expm1f f_expm1,
            log(x) ln f_logf f_log,
            log2(x) log2 f_log2f f_log2,
            log10(x) log10 f_log10f f_log10,
            log1p(x) ln_1p f_log1pf f_log1p,
            cbrt(x) cbrt f_cbrtf f_cbrt,
            sin(x) sin f_sinf f_sin,
            cos(x) cos f_cosf f_cos,
            tan(x) tan f_tanf f_tan,
            asin(x) asin f_asinf f_asin,
            acos(x) acos f_acosf f_acos,
            atan(x) atan f_atanf f_atan,
            sinh(x) sinh f_sinhf f_sinh,
            cosh(x) cosh f_coshf f_cosh,
            tanh(x) tanh f_tanhf f_tanh,
            asinh(x) asinh f_asinhf f_asinh,
            acosh(x) acosh f_acoshf f_acosh,
            atanh(x) atanh f_atanhf f_atanh,
            pow(x, y) powf f_powf f_pow,
            atan2(x, y) atan2 f_atan2f f_atan2,
            hypot(x, y) hypot f_hypotf f_hypot,
            fmod(x, y) remainder rem rem,
        }
    };
    (@pick f32 $single:ident $double:ident) => { reference::$single };
    (@pick f64 $single:ident $double:ident) => { reference::$double };
    ($float:ident: $($name:ident($x:ident $(, $y:ident)?) $method:ident $single:ident $double:ident,)*) => {$(
        #[test]
        #[allow(unused_variables, reason = "most functions take one argument")]
        fn $name() {
            let (name, arguments) = (stringify!($name), arguments());
            let exact = |$x, second| { $(let $y = second;)? cases!(@pick $float $single $double)($x $(, $y)?) };
            let own = |&($x, second)| { $(let $y = second;)? functions::$name($x $(, $y)?) };
            check(name, &arguments, &arguments.iter().map(own).collect::<Vec<_>>(), exact);

            let call = kernel!(|pair: (F, F)| {
                let ($x, second) = pair;
                $(let $y = second;)?
                $x.$method($($y)?)
            });
            let program = lowered(kernel!(|i| assert!(call.call((i as F, i as F)) != 7.0)));
            assert!(size_of::<F>() == 8 || !program.values.contains(&Scalar::F64));
            #[cfg(feature = "device-tests")]
            check(name, &arguments, &on_device(&arguments, call), exact);
        }
    )*};
}

/// The operator `%` as a method, like the other functions.
#[device]
trait Remainder: Real {
    fn remainder(self, divisor: Self) -> Self {
        self % divisor
    }
}

#[device]
impl<T: Real> Remainder for T {}

mod reference {
    pub use pxfm::*;

    /// The library's own lets a NaN win over an infinity, which C does not.
    pub fn f_hypotf(x: f32, y: f32) -> f32 {
        f_hypot(x.into(), y.into()) as f32
    }

    pub fn rem<T: std::ops::Rem<Output = T>>(x: T, y: T) -> T {
        x % y
    }
}

// The floats that lie closest to a multiple of π/2.
suite!(single, f32, u32, 16367173.0 * 2f32.powi(72));
suite!(double, f64, u64, 6381956970095103.0 * 2f64.powi(797));
