/* Closure kernels for the fake device, so that the device's paths run where there is no GPU. */
#ifndef TROPIC_TESTS_FAKE_KERNELS_H
#define TROPIC_TESTS_FAKE_KERNELS_H

#include <tropic/tropic.h>

void fake_kernels_install(tropic_context *fake);

#endif
