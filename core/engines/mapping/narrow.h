/* Counts stored in the fewest bytes that hold the largest of them: unsigned integers of 1, 2 or 4
 * bytes, and doubles beyond that. They need no alignment. */
#pragma once

#include "core/base/buffer.h"

typedef struct {
    const char *bytes;
    uint32_t width;
} narrow_array;

static inline uint32_t narrow_width(double largest) {
    return largest <= UINT8_MAX ? 1 : largest <= UINT16_MAX ? 2 : largest <= UINT32_MAX ? 4 : 8;
}

/* Runs the statement with `stored` naming the type of that width. */
#define NARROW_SWITCH(width, ...)                                                                  \
    do {                                                                                           \
        if ((width) == 1) {                                                                        \
            typedef uint8_t stored;                                                                \
            __VA_ARGS__;                                                                           \
        } else if ((width) == 2) {                                                                 \
            typedef uint16_t __attribute__((aligned(1), may_alias)) stored;                        \
            __VA_ARGS__;                                                                           \
        } else if ((width) == 4) {                                                                 \
            typedef uint32_t __attribute__((aligned(1), may_alias)) stored;                        \
            __VA_ARGS__;                                                                           \
        } else {                                                                                   \
            typedef double __attribute__((aligned(1), may_alias)) stored;                          \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

static inline double narrow_at(narrow_array self, size_t index) {
    NARROW_SWITCH(self.width, return ((const stored *)self.bytes)[index]);
}

/* The same, for an array that is known to hold integers below 2^32. */
static inline uint32_t narrow_integer(narrow_array self, size_t index) {
    NARROW_SWITCH(self.width, return ((const stored *)self.bytes)[index]);
}

/* For whoever is still filling the array. */
static inline void narrow_set(narrow_array self, size_t index, double value) {
    NARROW_SWITCH(self.width, ((stored *)self.bytes)[index] = (stored)value);
}
