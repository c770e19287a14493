/* Vectors of 32-bit lanes, for *_lanes.c files. Arithmetic and comparisons are C's own operators,
 * and a comparison gives all ones where it holds. Each instruction set's header adds the rest:
 *
 *   lanes_min, lanes_min_signed   the lesser of each pair of lanes
 *   lanes_sqrt                    correctly rounded
 *   lanes_equal_bits              bit i says whether lane i is the same in both
 *   lanes_select_bits             from the first where the bit at the lane's position is set, else
 *                                 from the second; for vector number `vector` of 64 lanes
 *   lanes_add_square              sum + x², rounded once
 *   lanes_add_product             sum + a·b, rounded once or twice
 *
 * All give the same bits on every instruction set, except lanes_add_product and the sums of
 * floats: those are for estimates that no result depends on. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/simd/simd.h"

/* LANES_EACH(f, x) is the list f(0, x), f(1, x), f(2, x)... with an entry for each lane. */
#define LANES_EACH_4(f, x) f(0, x), f(1, x), f(2, x), f(3, x)
#define LANES_EACH_8(f, x) LANES_EACH_4(f, x), f(4, x), f(5, x), f(6, x), f(7, x)
#define LANES_EACH_16(f, x)                                                                        \
    LANES_EACH_8(f, x), f(8, x), f(9, x), f(10, x), f(11, x), f(12, x), f(13, x), f(14, x), f(15, x)
#define LANES_EACH(f, x) SIMD_JOIN(LANES_EACH, LANES)(f, x)

#if defined(LANES_AVX512)
#define LANES 16
#elif defined(LANES_AVX2)
#define LANES 8
#else
#define LANES 4
#endif

/* Like the intrinsics' types, these may view an aligned array of their lanes. */
typedef uint32_t lanes __attribute__((vector_size(4 * LANES)));
typedef int32_t signed_lanes __attribute__((vector_size(4 * LANES)));
typedef float float_lanes __attribute__((vector_size(4 * LANES)));

#define LANES_INLINE static inline __attribute__((always_inline))

/* The positions of the lanes of an array's vector number `vector`. */
#define LANES_PLUS(lane, first) ((lane) + (first))
LANES_INLINE lanes lanes_positions(uint32_t vector) {
    return vector * LANES + (lanes){LANES_EACH(LANES_PLUS, 0)};
}

#if defined(LANES_AVX512)
#include "core/simd/lanes_avx512.h"
#elif defined(LANES_AVX2)
#include "core/simd/lanes_avx2.h"
#elif defined(LANES_NEON)
#include "core/simd/lanes_neon.h"
#else
#include "core/simd/lanes_portable.h"
#endif

LANES_INLINE lanes lanes_of(uint32_t value) { return value - (lanes){0}; }
LANES_INLINE float_lanes lanes_of_float(float value) { return value - (float_lanes){0}; }

LANES_INLINE lanes lanes_select(signed_lanes condition, lanes yes, lanes no) {
    return ((lanes)condition & yes) | (~(lanes)condition & no);
}

/* `x` with `bits` set in the lanes where the other two are equal. */
LANES_INLINE lanes lanes_mark_equal(lanes x, uint32_t bits, lanes a, lanes b) {
#ifdef LANES_AVX512 /* compilers miss the masked operation */
    return (lanes)_mm512_mask_or_epi32((__m512i)x, lanes_equal_bits(a, b), (__m512i)x,
                                       (__m512i)lanes_of(bits));
#else
    return x | (bits & (lanes)(a == b));
#endif
}

/* Both are for values within the range of int32_t, and the second truncates. */
LANES_INLINE float_lanes lanes_to_float(lanes x) {
    return __builtin_convertvector((signed_lanes)x, float_lanes);
}
LANES_INLINE lanes lanes_from_float(float_lanes x) {
    return (lanes) __builtin_convertvector(x, signed_lanes);
}

/* Floats that are not negative are in the same order as their bits. */
LANES_INLINE float_lanes lanes_min_positive(float_lanes x, float limit) {
    return (float_lanes)lanes_min((lanes)x, (lanes)lanes_of_float(limit));
}

/* For a power of two: lanes that far apart trade places. */
#define LANES_PARTNER(lane, distance) ((lane) ^ (distance) % LANES)
#define LANES_SWAPPED(x, distance)                                                                 \
    __builtin_shufflevector(x, x, LANES_EACH(LANES_PARTNER, distance))

/* The least lane, in every lane. */
LANES_INLINE lanes lanes_least(lanes x) {
    if (LANES > 8) x = lanes_min(x, LANES_SWAPPED(x, 8));
    if (LANES > 4) x = lanes_min(x, LANES_SWAPPED(x, 4));
    x = lanes_min(x, LANES_SWAPPED(x, 2));
    return lanes_min(x, LANES_SWAPPED(x, 1));
}

LANES_INLINE uint32_t lanes_total(lanes x) {
    if (LANES > 8) x += LANES_SWAPPED(x, 8);
    if (LANES > 4) x += LANES_SWAPPED(x, 4);
    x += LANES_SWAPPED(x, 2);
    return x[0] + x[1];
}

LANES_INLINE float lanes_sum(float_lanes x) {
    if (LANES > 8) x += LANES_SWAPPED(x, 8);
    if (LANES > 4) x += LANES_SWAPPED(x, 4);
    x += LANES_SWAPPED(x, 2);
    return x[0] + x[1];
}

/* A quad is a vector that repeats four values, so that lane i holds number i % 4. Reducing four
 * vectors to one quad takes less than half the steps of reducing each alone. */
typedef uint32_t four_lanes __attribute__((vector_size(16)));

#define LANES_OF_QUAD(lane, number) ((lane) / 4 * 4 + (number))
#define LANES_ZIP(lane, half) ((lane) / 4 * 4 + (lane) % 4 / 2 + 2 * (half) + (lane) % 2 * LANES)
#define LANES_ZIPPED(combine, a, b)                                                                \
    combine(__builtin_shufflevector(a, b, LANES_EACH(LANES_ZIP, 0)),                               \
            __builtin_shufflevector(a, b, LANES_EACH(LANES_ZIP, 1)))
#define LANES_RETURN_QUAD(combine, x)                                                              \
    __auto_type even = LANES_ZIPPED(combine, (x)[0], (x)[2]);                                      \
    __auto_type odd = LANES_ZIPPED(combine, (x)[1], (x)[3]);                                       \
    __auto_type quad = LANES_ZIPPED(combine, even, odd);                                           \
    if (LANES > 8) quad = combine(quad, LANES_SWAPPED(quad, 8));                                   \
    return LANES > 4 ? combine(quad, LANES_SWAPPED(quad, 4)) : quad

LANES_INLINE lanes lanes_quad_of_least(const lanes x[4]) { LANES_RETURN_QUAD(lanes_min, x); }
LANES_INLINE float_lanes lanes_quad_of_sums(const float_lanes x[4]) {
    LANES_RETURN_QUAD(LANES_PLUS, x);
}

/* One of a quad's four values, in every lane. */
LANES_INLINE lanes lanes_from_quad(lanes quad, size_t number) {
    return number == 0   ? __builtin_shufflevector(quad, quad, LANES_EACH(LANES_OF_QUAD, 0))
           : number == 1 ? __builtin_shufflevector(quad, quad, LANES_EACH(LANES_OF_QUAD, 1))
           : number == 2 ? __builtin_shufflevector(quad, quad, LANES_EACH(LANES_OF_QUAD, 2))
                         : __builtin_shufflevector(quad, quad, LANES_EACH(LANES_OF_QUAD, 3));
}

/* The four values lie at a multiple of 16 bytes. */
LANES_INLINE lanes lanes_load_quad(const uint32_t *values) {
#if defined(LANES_AVX512) /* compilers go by way of the stack */
    return (lanes)_mm512_broadcast_i32x4(*(const __m128i *)values);
#elif defined(LANES_AVX2)
    return (lanes)_mm256_broadcastsi128_si256(*(const __m128i *)values);
#else
    return *(const lanes *)values;
#endif
}
LANES_INLINE void lanes_store_quad(uint32_t *values, lanes quad) {
    *(four_lanes *)values = __builtin_shufflevector(quad, quad, 0, 1, 2, 3);
}

/* A word whose lowest `count` bits are set, for a count of up to 64. */
LANES_INLINE uint64_t first_bits(uint32_t count) {
#ifdef __BMI2__
    return __builtin_ia32_bzhi_di(UINT64_MAX, count);
#else
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
#endif
}

/* The lowest `count` of the bits that are set, or all of them if there are fewer. Again the count
 * is up to 64. */
LANES_INLINE uint64_t lowest_bits(uint64_t bits, uint32_t count) {
#ifdef __BMI2__
    return __builtin_ia32_pdep_di(first_bits(count), bits);
#else
    uint64_t rest = bits;
    for (; rest && count > 0; count--) rest &= rest - 1;
    return bits ^ rest;
#endif
}
