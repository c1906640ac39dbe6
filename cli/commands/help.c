#include "commands/commands.h"

#define SEMIRINGS                                                                         \
    "  --semiring NAME         min-plus (the default), max-plus, max-times, min-times,\n" \
    "                          max-min, min-max or or-and\n"
#define MACHINE                                                                   \
    "  --device NAME           auto (a GPU if every rank has one), cpu or cuda\n" \
    "  --transport NAME        between GPUs: host, mpi (if CUDA-aware) or nccl\n" \
    "  --grid RxC              the grid of ranks; by default the squarest\n"
#define STATUSES                                                               \
    "Exit status: 0 done, 1 failed while running, 2 bad arguments or input,\n" \
    "3 improving cycle, 75 stopped at a checkpoint (the same command resumes).\n"

const char GENERAL_HELP[] =
    "usage: tropic COMMAND [ARGUMENTS]\n"
    "Shortest paths and tropical matrix products, alone or under mpirun or srun.\n\n"
    "  apsp       best distances and paths between all pairs of a graph's vertices\n"
    "  path       one path, from the files that apsp wrote\n"
    "  gemm       the product of two .npy matrices\n"
    "  generate   a seeded grid or random graph\n"
    "  info       version, kernels, threads, GPUs and MPI, for a bug report\n\n"
    "Examples:\n"
    "  tropic generate grid 100x100 -o roads.gr\n"
    "  mpirun -n 4 tropic apsp roads.gr -o dist.npy --pred pred.npy\n"
    "  tropic path dist.npy pred.npy 1 10000\n\n"
    "`tropic COMMAND --help` lists a command's options.\n" STATUSES;

const char APSP_HELP[] =
    "usage: tropic apsp GRAPH [OPTIONS]\n"
    "Best distances between all pairs of vertices. GRAPH is an edge list, Matrix Market,\n"
    "DIMACS, METIS, TNTP, a delimited matrix or a .npy matrix, gzipped or not.\n\n"
    "Results:\n"
    "  -o DIST.npy             the distances; the columns' names go to DIST.ids.txt\n"
    "  --pred PRED.npy         the predecessors, for `tropic path`\n"
    "  --sources V,V,...       only these rows, in this order; @FILE has a name a line\n"
    "  --targets V,V,...       only these columns, likewise\n"
    "  --no-through V,V,...    zones: paths may start or end there, but not cross\n"
    "  --cutoff D              a distance worse than D is no path\n"
    "  --nearest               one row, the best over all the sources\n"
    "  --origins FILE.npy      with that, which source it is, counted from 0\n"
    "  --per-source FILE.npy   for each row: targets reached, sum and worst distance\n"
    "  --along COLUMN=FILE.npy that column summed along each best path; may repeat\n"
    "  --json                  print the summary as one JSON object\n" SEMIRINGS
    "  --type NAME             auto, f32, f64, i16, i32, i64 or bool\n"
    "Reading:\n"
    "  --format NAME           edges, mtx, gr, metis, tntp, matrix or npy; by default\n"
    "                          the contents decide\n"
    "  --undirected            each edge also runs backwards\n"
    "  --unweighted            each edge weighs 1\n"
    "  --columns U,V[,W]       the from, to and weight columns, by name or counted from 1\n"
    "  --weight COLUMN         the weight's column alone\n"
    "  --zeros edge|none       what 0 means in a dense matrix; by default an edge\n"
    "  --skip-rows N           lines that come before the data\n"
    "  --delimiter C           one character, tab or space\n"
    "  --decimal NAME          point or comma\n"
    "Running:\n" MACHINE "  --block N               vertices in a block\n"
    "  --method NAME           auto, dense, elimination, tree or dijkstra\n"
    "  --dry-run [--ranks N]   print the method, grid, memory, output size and a rough time\n"
    "  --checkpoint DIR        save there, and resume from there; SIGUSR1 or SIGTERM stops\n"
    "  --checkpoint-every TIME by default 30:00\n"
    "  --time-limit TIME       save and stop in good time before this has passed\n"
    "TIME is seconds, M:SS, H:MM:SS or D-H:MM:SS.\n\n"
    "Examples:\n"
    "  mpirun -n 4 tropic apsp rome99.gr -o dist.npy --json\n"
    "  tropic apsp roads.csv --weight length --undirected --sources 17,42 -o rows.npy\n"
    "  tropic apsp huge.mtx -o dist.npy --device cuda --dry-run --ranks 16\n"
    "  srun tropic apsp huge.mtx -o dist.npy --checkpoint saved --time-limit 3:55:00\n\n" STATUSES;

const char PATH_HELP[] =
    "usage: tropic path DIST.npy PRED.npy FROM TO [--json]\n"
    "Prints a best path and its distance, from the files of `tropic apsp -o --pred`.\n"
    "FROM and TO are the graph's own vertex names, as in DIST.ids.txt. It starts no MPI\n"
    "and reads one row. Put -- before names that start with a dash.\n\n"
    "Example:\n"
    "  tropic path dist.npy pred.npy Paris Rome\n";

const char GEMM_HELP[] =
    "usage: tropic gemm A.npy B.npy -o C.npy [OPTIONS]\n"
    "The product of two matrices in a tropical semiring.\n\n" SEMIRINGS
    "  --witness W.npy         the smallest k that attains each entry, or -1\n"
    "  --type NAME             auto, f32, f64, i16, i32, i64, bool, u32 or u64\n" MACHINE "\n"
    "Example:\n"
    "  mpirun -n 4 tropic gemm a.npy b.npy -o c.npy --semiring max-plus --witness k.npy\n";

const char GENERATE_HELP[] =
    "usage: tropic generate grid ROWSxCOLUMNS [OPTIONS]   a road-like grid of two-way streets\n"
    "       tropic generate random VERTICES [OPTIONS]     a directed random graph\n\n"
    "  -o FILE                 .gr, .mtx, .npy or else an edge list; by default DIMACS\n"
    "                          goes to standard output\n"
    "  --format NAME           mtx, gr, edges or npy, whatever the name\n"
    "  --seed N                by default 0\n"
    "  --max-weight N          weights are whole numbers from 1 to N, by default 100\n"
    "  --degree N              edges out of each vertex of a random graph, by default 8\n\n"
    "Examples:\n"
    "  tropic generate grid 200x200 --seed 7 -o roads.gr\n"
    "  mpirun -n 4 tropic generate random 16384 --degree 16383 -o complete.npy\n";

const char INFO_HELP[] = "usage: tropic info [--json]\n"
                         "Prints the version, CPU kernels, threads, memory, MPI and GPUs.\n\n"
                         "Example:\n"
                         "  mpirun -n 4 tropic info\n";
