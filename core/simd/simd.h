/* Which vector instructions to use, chosen once at start-up.
 *
 * A file named *_lanes.c is compiled once for each instruction set, with LANES_SUFFIX set to its
 * name. It defines LANES_NAME(f); its header declares every version with SIMD_DECLARE(type, f);
 * and callers reach the chosen one as SIMD_CHOSEN(f)(...), once a tile and not once an element. */
#pragma once

#include "core/base/failure.h"

#define SIMD_PASTE(name, suffix) name##_##suffix
#define SIMD_JOIN(name, suffix) SIMD_PASTE(name, suffix)
#define LANES_NAME(name) SIMD_JOIN(name, LANES_SUFFIX)

/* Slowest first. */
#if defined(__x86_64__)
#define SIMD_VERSIONS(name) name##_portable, name##_avx2, name##_avx512
#elif defined(__aarch64__)
#define SIMD_VERSIONS(name) name##_portable, name##_neon
#else
#define SIMD_VERSIONS(name) name##_portable
#endif

/* The length of an array that is initialized as {SIMD_VERSIONS(f)}, and indexed by simd_chosen().
 */
enum { SIMD_MAX_SETS = 3 };

#define SIMD_DECLARE(type, name) type SIMD_VERSIONS(name)
#define SIMD_CHOSEN(name) ((__typeof__(&name##_portable)[]){SIMD_VERSIONS(name)})[simd_chosen()]

/* Takes the named set, or the best that this processor has if `name` is NULL or empty. Call it
 * before any thread starts; until then the portable code runs. */
bool simd_choose(const char *name, failure *why);

unsigned simd_chosen(void);

/* The sets below simd_supported_count() run on this processor. */
unsigned simd_supported_count(void);
const char *simd_name(unsigned set);
