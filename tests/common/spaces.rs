//! The types of space that the suite is compiled for. Compiling it takes longer than running it,
//! so all GPUs share one type, and a build with `GRANUM_TEST_GPU_ONLY` set leaves the CPU's out.

#[cfg(any(feature = "cuda", feature = "hip", feature = "vulkan"))]
pub use with_gpus::run;

/// Runs a test on the CPU.
#[cfg(not(any(feature = "cuda", feature = "hip", feature = "vulkan")))]
pub fn run(test: Test<granum::Rayon>, _for_gpus: Test<granum::Rayon>) -> granum::Result<()> {
    granum::with_backend!(|exec| test(exec))
}

type Test<E> = fn(&E) -> granum::Result<()>;

#[cfg(any(feature = "cuda", feature = "hip", feature = "vulkan"))]
mod with_gpus {
    use granum::{AnyGpu, AnySpace, ExecutionSpace, Rayon};

    use super::Test;

    /// A build of the suite. The choice is a type's, since rustc instantiates dead branches too.
    pub struct Build<const GPU_ONLY: bool>;

    type ThisBuild = Build<{ option_env!("GRANUM_TEST_GPU_ONLY").is_some() }>;

    pub trait OnCpu {
        type Space: ExecutionSpace;

        fn space() -> Self::Space;
    }

    impl OnCpu for Build<false> {
        type Space = Rayon;

        fn space() -> Rayon {
            Rayon::new()
        }
    }

    impl OnCpu for Build<true> {
        type Space = AnyGpu;

        fn space() -> AnyGpu {
            panic!("this test was built with GRANUM_TEST_GPU_ONLY, and cannot run on the CPU")
        }
    }

    /// Runs the instantiation of a test for the backend that `with_backend!` would choose.
    pub fn run(cpu: Test<<ThisBuild as OnCpu>::Space>, gpu: Test<AnyGpu>) -> granum::Result<()> {
        match AnySpace::from_env()?.to_gpu() {
            Some(space) => gpu(&space),
            None => cpu(&ThisBuild::space()),
        }
    }
}
