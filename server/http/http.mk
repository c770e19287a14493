# GnuTLS brings GMP with it: see gmp_memory.c.
LIBRARIES += -lgmp
