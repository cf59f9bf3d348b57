/* One instruction set's vectors of LANES floats, and PATH_FILE compiled for them. */
#define floats PATH(floats)
#define ints PATH(ints)
typedef float floats __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * LANES), may_alias));

/* 2^t with t = x / ln 2, from a polynomial for 2^(t - round t). For |x| < 80. */
TARGET INLINE floats PATH(exp)(floats x) {
    const floats rounder = (floats){0} + 12582912.f; /* 1.5 * 2^23: leaves no fraction bits */
    floats t = x * 1.44269504f, shifted = t + rounder, f = t - (shifted - rounder);
    floats power = 1.f + f * (.69312420f + f * (.24022649f + f * (.05590643f + f * .00966637f)));
    return power * (floats)(((ints)shifted - (ints)rounder + 127) << 23);
}

#include PATH_FILE

#undef floats
#undef ints
#undef PATH
#undef TARGET
#undef LANES
#undef EVEN
#undef ODD
