#include "bench.h"

#include <getopt.h>
#include <omp.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

bench_settings bench;
static regex_t only;

static const struct suite {
    const char *name, *summary;
    void (*run)(void);
} suites[] = {
#ifdef BENCH_HAS_CPU
    {"cpu", "products on CPU threads", bench_cpu},
#endif
#ifdef BENCH_HAS_CUDA
    {"cuda", "products on a GPU", bench_cuda},
#endif
#ifdef BENCH_HAS_PRUNING
    {"pruning", "pruned products against dense ones, on CPU threads", bench_pruning},
    {"sparse", "sparse x dense products on CPU threads", bench_sparse},
#ifdef BENCH_HAS_CUDA
    {"cuda-pruning", "pruned products against dense ones, on a GPU", bench_cuda_pruning},
    {"cuda-sparse", "sparse x dense products on a GPU", bench_cuda_sparse},
#endif
#endif
#ifdef BENCH_HAS_CLOSURE
    {"closure", "all pairs' shortest paths, in one process", bench_closure},
#endif
#ifdef BENCH_HAS_TABLES
    {"tables", "distance tables of large graphs, on one core", bench_tables},
#endif
#ifdef BENCH_HAS_CYCLES
    {"cycles", "cycle means of event graphs", bench_cycles},
#endif
#ifdef BENCH_HAS_BATCHES
    {"batches", "closures of many small graphs", bench_batches},
#endif
#ifdef BENCH_HAS_FILES
    {"files", "the graph readers", bench_files},
#endif
#ifdef BENCH_HAS_SUMMA
    {"summa", "distributed products, under mpirun", bench_summa},
#endif
#ifdef BENCH_HAS_DISTRIBUTED_CLOSURE
    {"distributed-closure", "shortest paths, under mpirun", bench_distributed_closure},
#endif
#ifdef BENCH_HAS_STEPS
    {"steps", "a simulation's sparse time step, under mpirun", bench_steps},
#endif
#ifdef BENCH_HAS_CHECKPOINT
    {"checkpoint", "a checkpoint against a plain write, under mpirun", bench_checkpoint},
#endif
    {NULL, NULL, NULL}};

bool bench_wanted(const char *name)
{
    return !bench.only || regexec(&only, name, 0, NULL, 0) == 0;
}

double bench_seconds(void)
{
    return omp_get_wtime();
}

static int usage(FILE *out, int status)
{
    fputs("usage: tropic-bench [SUITE] [--only REGEX] [--data DIR] [--large | --smoke] [--json]\n"
          "  --only   run the cases whose names match\n"
          "  --data   a folder of real graphs, or for pruning of real operands\n"
          "  --large  the sizes for 16 cores or more\n"
          "  --smoke  tiny sizes, to see that it runs\n"
          "Suites (the first is the default):\n",
          out);
    for (const struct suite *suite = suites; suite->name; suite++)
        fprintf(out, "  %-20s %s\n", suite->name, suite->summary);
    return status;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"only", required_argument, NULL, 'o'},
                                            {"data", required_argument, NULL, 'd'},
                                            {"large", no_argument, NULL, 'l'},
                                            {"smoke", no_argument, NULL, 's'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'o':
            bench.only = optarg;
            break;
        case 'd':
            bench.data = optarg;
            break;
        case 'l':
            bench.large = true;
            break;
        case 's':
            bench.smoke = true;
            break;
        case 'j':
            bench.json = true;
            break;
        case 'h':
            return usage(stdout, 0);
        default:
            return usage(stderr, 2);
        }
    }
    if (bench.only && regcomp(&only, bench.only, REG_EXTENDED | REG_NOSUB) != 0) {
        fprintf(stderr, "tropic-bench: --only \"%s\" is no regular expression\n", bench.only);
        return 2;
    }
    const struct suite *suite = suites;
    while (optind < argc && suite->name && strcmp(suite->name, argv[optind]) != 0)
        suite++;
    if (!suite->name || argc > optind + 1)
        return usage(stderr, 2);
    suite->run();
    bench_end_report();
    return 0;
}
