#include "base/numbers.h"
#include "commands/commands.h"
#include "launch/device.h"
#include "launch/progress.h"
#include "launch/signals.h"
#include "launch/world.h"

#include <stdio.h>

static const struct command {
    const char *name;
    command_id id;
    int operand_count;
    const char *operands, *help;
    outcome (*run)(const options *given);
} commands[] = {
    {"apsp", APSP, 1, "one GRAPH", APSP_HELP, command_apsp},
    {"path", PATH, 4, "DIST.npy PRED.npy FROM TO", PATH_HELP, command_path},
    {"gemm", GEMM, 2, "A.npy B.npy", GEMM_HELP, command_gemm},
    {"generate", GENERATE, 2, "grid ROWSxCOLUMNS, or random VERTICES", GENERATE_HELP,
     command_generate},
    {"info", INFO, 0, "no operand", INFO_HELP, command_info},
};

static const struct command *find_command(const char *name)
{
    for (int i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    return NULL;
}

static outcome print_help(const char *text)
{
    if (world.rank == 0)
        fputs(text, stdout);
    return DONE;
}

static outcome run_without_command(int argc, char **argv)
{
    const char *word = argv[1];
    if (strcmp(word, "--version") == 0) {
        if (world.rank == 0)
            printf("tropic %s\n", tropic_version());
        return DONE;
    }
    if (strcmp(word, "--help") != 0 && strcmp(word, "-h") != 0 && strcmp(word, "help") != 0)
        return FAIL(BAD_INPUT,
                    "there is no command \"%s\"; there are apsp, path, gemm, generate and info",
                    word);
    const struct command *topic = argc > 2 ? find_command(argv[2]) : NULL;
    return print_help(topic ? topic->help : GENERAL_HELP);
}

static void start_mpi(int argc, char **argv)
{
    device_prepare(argc, argv);
    world_start();
    signals_catch();
}

static outcome run(int argc, char **argv)
{
    const struct command *command = argc > 1 ? find_command(argv[1]) : NULL;
    const bool needs_mpi = !command || command->id != PATH;
    /* Under a launcher even help and mistakes start MPI, so that one rank speaks. */
    const bool launched = world_is_launched();
    if (needs_mpi && launched)
        start_mpi(argc, argv);
    if (argc < 2)
        return FAIL(BAD_INPUT, "a command is missing\n%s", GENERAL_HELP);
    if (!command)
        return run_without_command(argc, argv);
    options given;
    TRY(options_parse(command->id, argc - 1, argv + 1, &given));
    if (given.help)
        return print_help(command->help);
    if (given.operand_count != command->operand_count)
        return FAIL(BAD_INPUT, "%s takes %s, and got %d operand(s); see `tropic %s --help`",
                    command->name, command->operands, given.operand_count, command->name);
    if (needs_mpi && !launched)
        start_mpi(argc, argv);
    return command->run(&given);
}

int main(int argc, char **argv)
{
    now();
    signals_catch();
    outcome result = run(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && result == DONE)
        result = SYSTEM_FAIL(FAILED, "write", "to standard output");
    if (result != DONE)
        say("%s", failure_message);
    world_end(result);
    return (int)result;
}
