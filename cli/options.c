/* Parses the command line, and holds the help text. */
#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/text.h"
#include "tenon/threads.h"

static const char help[] =
    "Runs and inspects ExecuTorch programs, plain or delegated to XNNPACK.\n"
    "\n"
    "usage: tenon run MODEL.pte [INPUT.npy ...] [OPTION ...]\n"
    "       tenon inspect MODEL.pte [--ops | --graph] [OPTION ...]\n"
    "       tenon ops [PATTERN] [--names] [--plugin LIB.so]\n"
    "       tenon --help | --version\n"
    "\n"
    "run: runs a method, on seeded inputs if none are given\n"
    "  -o, --output DIR     write out0.npy, out1.npy, ... into DIR\n"
    "  --repeat N           run N times, and report the median time\n"
    "  --profile            show the time that each operator took\n"
    "  --trace FILE.json    write a trace for ui.perfetto.dev\n"
    "  --json               report as JSON\n"
    "  --seed N             for the model's random operators; by default a new one\n"
    "  --tolerance X        a bundled program (.bpte) without inputs or a method runs\n"
    "                       its test cases; X is the error allowed over the largest value\n"
    "\n"
    "inspect: shows methods, inputs, outputs, memory, operators, and what is missing\n"
    "  --ops                only the operators and their dtypes, for a selective build\n"
    "  --graph              the steps too; add --no-passes for the file's own\n"
    "\n"
    "run and inspect:\n"
    "  --method NAME        by default, run takes forward and inspect takes all\n"
    "  --data FILE.ptd      external weights; may be repeated\n"
    "  --plugin LIB.so      custom kernels; may be repeated\n"
    "  --threads N          by default, the cores that the process may use\n"
    "  --isa NAME           baseline, avx2, avx512 or neon; by default the best\n"
    "  --precision NAME     exact, the default; winograd, for faster 3 x 3 convolutions;\n"
    "                       or bf16, which also multiplies by weights in bfloat16\n"
    "  --no-passes          run the file's instructions as they are\n"
    "  --mmap               leave large weights in their files, which must not change\n"
    "  --memory-limit BYTES what a program may ask for; 16 GiB by default\n"
    "  --step-limit N       instructions that loops may repeat; 100 million by default\n"
    "\n"
    "ops: lists the schemas and dtypes of the operators whose names contain PATTERN,\n"
    "or match it if it has wildcards\n"
    "  --names              only the names\n"
    "\n"
    "The exit status is 0, 1 for a failure, or 2 for wrong usage.\n";

enum { MOST_REPEATS = 100000000, FOR_MODELS = COMMAND_RUN | COMMAND_INSPECT };

static const struct {
    struct option option;
    unsigned commands;
} known[] = {
    {{"output", required_argument, NULL, 'o'}, COMMAND_RUN},
    {{"repeat", required_argument, NULL, 'r'}, COMMAND_RUN},
    {{"profile", no_argument, NULL, 'p'}, COMMAND_RUN},
    {{"trace", required_argument, NULL, 'T'}, COMMAND_RUN},
    {{"json", no_argument, NULL, 'j'}, COMMAND_RUN},
    {{"seed", required_argument, NULL, 's'}, COMMAND_RUN},
    {{"tolerance", required_argument, NULL, 'x'}, COMMAND_RUN},
    {{"ops", no_argument, NULL, 'O'}, COMMAND_INSPECT},
    {{"graph", no_argument, NULL, 'g'}, COMMAND_INSPECT},
    {{"method", required_argument, NULL, 'm'}, FOR_MODELS},
    {{"data", required_argument, NULL, 'd'}, FOR_MODELS},
    {{"threads", required_argument, NULL, 't'}, FOR_MODELS},
    {{"isa", required_argument, NULL, 'i'}, FOR_MODELS},
    {{"precision", required_argument, NULL, 'P'}, FOR_MODELS},
    {{"no-passes", no_argument, NULL, 'N'}, FOR_MODELS},
    {{"mmap", no_argument, NULL, 'a'}, FOR_MODELS},
    {{"memory-limit", required_argument, NULL, 'M'}, FOR_MODELS},
    {{"step-limit", required_argument, NULL, 'S'}, FOR_MODELS},
    {{"names", no_argument, NULL, 'n'}, COMMAND_OPS},
    {{"plugin", required_argument, NULL, 'l'}, FOR_MODELS | COMMAND_OPS},
    {{"help", no_argument, NULL, 'h'}, FOR_MODELS | COMMAND_OPS},
};

static bool misuse(const char *format, ...) TN_PRINTF(1);

static bool misuse(const char *format, ...) {
    char message[TN_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    print_failure(message);
    fputs("Try 'tenon --help'.\n", stderr);
    return false;
}

static bool parse_number(const char *name, const char *text, uint64_t least, uint64_t most,
                         uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || *number < least || *number > most)
        return misuse("--%s takes a number from %llu to %llu, not '%s'", name,
                      (unsigned long long)least, (unsigned long long)most, text);
    return true;
}

static bool parse_precision(const char *text, TnPrecision *precision) {
    if (strcmp(text, "bf16") == 0 || strcmp(text, "bfloat16") == 0)
        *precision = TN_PRECISION_BFLOAT16;
    else if (strcmp(text, "winograd") == 0)
        *precision = TN_PRECISION_WINOGRAD;
    else if (strcmp(text, "exact") == 0 || strcmp(text, "float32") == 0)
        *precision = TN_PRECISION_EXACT;
    else
        return misuse("--precision takes exact, winograd or bf16, not '%s'", text);
    return true;
}

static bool parse_tolerance(const char *text, double *tolerance) {
    char *end;
    *tolerance = strtod(text, &end);
    return (!*end && *tolerance > 0) ||
           misuse("--tolerance takes a positive number, not '%s'", text);
}

static void add_word(Words *words, const char *word) {
    words->items[words->count++] = word;
}

static bool apply(Options *options, int letter, const char *value) {
    uint64_t count;
    switch (letter) {
    case 'o': options->output_directory = value; break;
    case 'p': options->profile = true; break;
    case 'T': options->trace = value; break;
    case 'j': options->json = true; break;
    case 'O': options->operators = true; break;
    case 'g': options->graph = true; break;
    case 'm': options->method = value; break;
    case 'N': options->load.no_passes = true; break;
    case 'a': options->load.stay_mapped = true; break;
    case 's':
        options->has_seed = true;
        return parse_number("seed", value, 0, UINT64_MAX, &options->seed);
    case 'x': return parse_tolerance(value, &options->tolerance);
    case 'n': options->names = true; break;
    case 'd': add_word(&options->data, value); break;
    case 'l': add_word(&options->plugins, value); break;
    case 'P': return parse_precision(value, &options->load.precision);
    case 'M':
        return parse_number("memory-limit", value, 1, UINT64_MAX, &options->load.memory_limit);
    case 'S': return parse_number("step-limit", value, 1, UINT64_MAX, &options->load.step_limit);
    case 'r':
        TN_TRY(parse_number("repeat", value, 1, MOST_REPEATS, &count));
        options->repeat = (size_t)count;
        break;
    case 't':
        TN_TRY(parse_number("threads", value, 1, TN_MAX_THREADS, &count));
        options->threads = (int)count;
        break;
    case 'i':
        options->isa = tn_isa_named(value);
        return options->isa != TN_ISA_COUNT ||
               misuse("--isa takes baseline, avx2, avx512 or neon, not '%s'", value);
    default: add_word(&options->operands, value);
    }
    return true;
}

static bool show(const char *text, int *status) {
    fputs(text, stdout);
    *status = EXIT_SUCCESS;
    return false;
}

/* `argv` starts with the command's name. */
static bool parse_arguments(int argc, char **argv, Options *options, int *status) {
    struct option accepted[TN_COUNT(known) + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < TN_COUNT(known); i++)
        if (known[i].commands & options->command)
            accepted[count++] = known[i].option;

    /* "-" keeps operands in their place, and ":" tells a missing value from an unknown option. */
    const char *letters = options->command == COMMAND_RUN ? "-:ho:" : "-:h";
    for (int letter; (letter = getopt_long(argc, argv, letters, accepted, NULL)) != -1;) {
        if (letter == 'h')
            return show(help, status);
        if (letter == ':')
            return misuse("%s needs a value", argv[optind - 1]);
        if (letter == '?')
            return misuse("%s has no option %s", argv[0], argv[optind - 1]);
        TN_TRY(apply(options, letter, optarg));
    }
    while (optind < argc)
        add_word(&options->operands, argv[optind++]);

    if (options->command != COMMAND_OPS && options->operands.count == 0)
        return misuse("%s needs a model", argv[0]);
    if (options->command != COMMAND_RUN && options->operands.count > 1)
        return misuse("%s does not expect '%s'", argv[0], options->operands.items[1]);
    return true;
}

bool parse_options(int argc, char **argv, Options *options, int *status) {
    *options = (Options){.isa = TN_ISA_COUNT, .repeat = 1};
    *status = EXIT_USAGE;
    if (argc < 2)
        return misuse("expected a command: run, inspect or ops");
    const char *command = argv[1];
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0 ||
        strcmp(command, "help") == 0)
        return show(help, status);
    if (strcmp(command, "--version") == 0)
        return show("tenon " TN_VERSION "\n", status);
    if (strcmp(command, "run") == 0)
        options->command = COMMAND_RUN;
    else if (strcmp(command, "inspect") == 0)
        options->command = COMMAND_INSPECT;
    else if (strcmp(command, "ops") == 0)
        options->command = COMMAND_OPS;
    else
        return misuse("expected run, inspect or ops, found '%s'", command);

    size_t room = (size_t)argc;
    const char **words = calloc(3 * room, sizeof *words);
    if (!words) {
        print_failure("out of memory");
        *status = EXIT_FAILURE;
        return false;
    }
    options->operands.items = words;
    options->data.items = words + room;
    options->plugins.items = words + 2 * room;
    return parse_arguments(argc - 1, argv + 1, options, status);
}

void release_options(Options *options) {
    free(options->operands.items);
}
