/* Stands in for the libcuda.so.1 of a driver that supports CUDA 10.2. */

int cuDriverGetVersion(int *version)
{
    *version = 10020;
    return 0;
}

int cuInit(unsigned flags)
{
    return flags != 0;
}
