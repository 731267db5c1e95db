/* Marks a function whose loops the compiler can vectorize. It is compiled for AVX2 as well, and the
 * loader picks the version that the processor can run. Builds with a sanitizer have the portable
 * version alone, so the tests run both. */
#ifndef BASE_VECTORIZE_H
#define BASE_VECTORIZE_H

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) &&                \
    !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define VECTORIZED
#endif

#endif
