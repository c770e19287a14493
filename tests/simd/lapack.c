/* The one routine of LAPACK that the tests of vector code reach, for targets that LAPACK is not
 * installed for: a tridiagonal matrix's eigenvectors, by plain inverse iteration. */
#include <lapacke.h>
#include <math.h>

#include "core/base/hash.h"

/* Solves (T - shift) x = b in place. The matrices here have a norm of at most 1. */
static void solve_shifted(lapack_int n, const double *d, const double *e, double shift, double *x,
                          double *pivots) {
    for (lapack_int i = 0; i < n; i++) {
        double factor = i ? e[i - 1] / pivots[i - 1] : 0;
        pivots[i] = d[i] - shift - (i ? factor * e[i - 1] : 0);
        if (fabs(pivots[i]) < 1e-16) pivots[i] = 1e-16;
        if (i) x[i] -= factor * x[i - 1];
    }
    for (lapack_int i = n; i--;) x[i] = (x[i] - (i + 1 < n ? e[i] * x[i + 1] : 0)) / pivots[i];
}

static double dot(lapack_int n, const double *a, const double *b) {
    double sum = 0;
    for (lapack_int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

/* The signature is LAPACK's. NOLINTBEGIN(readability-non-const-parameter) */
lapack_int LAPACKE_dstein_work(int matrix_layout, lapack_int n, const double *d, const double *e,
                               lapack_int m, const double *w, const lapack_int *iblock,
                               const lapack_int *isplit, double *z, lapack_int ldz, double *work,
                               lapack_int *iwork, lapack_int *ifailv) {
    /* NOLINTEND(readability-non-const-parameter) */
    (void)matrix_layout, (void)iblock, (void)isplit, (void)iwork, (void)ifailv;
    uint64_t seed = 1;
    for (double *x = z; m--; x += ldz, w++) {
        for (lapack_int i = 0; i < n; i++) x[i] = (double)(int64_t)random_next(&seed) * 0x1p-63;
        for (int round = 0; round < 3; round++) {
            solve_shifted(n, d, e, *w, x, work);
            for (const double *earlier = z; earlier < x; earlier += ldz) {
                double share = dot(n, x, earlier);
                for (lapack_int i = 0; i < n; i++) x[i] -= share * earlier[i];
            }
            double length = sqrt(dot(n, x, x));
            for (lapack_int i = 0; i < n; i++) x[i] /= length;
        }
    }
    return 0;
}
