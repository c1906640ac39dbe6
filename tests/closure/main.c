#include "runner.h"

int main(int argc, char **argv)
{
    runner_open(argc, argv);
    int failures = test_pitfalls();
    failures += test_random_graphs();
    failures += test_stopping();
    failures += test_tables();
    failures += test_solvers();
    failures += test_refusals();
    failures += test_runner_itself();
    runner_close();
    return failures != 0;
}
