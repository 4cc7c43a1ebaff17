//! Lets the compiler use wider vectors than every processor of the target has.

/// Runs `work` compiled for AVX2, if this processor has it. Only code that is inlined into it gains,
/// so it should be plain loops over slices.
#[inline]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has the features.
        return unsafe { with_avx2(work) };
    }
    work()
}
